#include <bit>

#include "kernels/primitives.cuh"
#include "kernels/radix_sort.hpp"
#include "kernels/stages.hpp"

namespace memprof::cuda {

device_buffer<std::uint32_t> order_runs(device_buffer<std::int64_t> const& keys, engine::edges runs,
                                        cudaStream_t stream) {
  auto const count = static_cast<std::uint32_t>(keys.size());
  auto sorted = stable_order(keys.data(), count, stream);
  if (runs.size() == 2) return std::move(sorted.indices);

  // A second stable sort, by run, separates the runs again and keeps each in order.
  device_ranges const all_runs{runs, stream};
  auto const run_of = all_runs.finder();
  for_each_index(count, stream,
                 [run_of, index = sorted.indices.data(), run = sorted.digits.data()] __device__(
                     std::uint32_t i) { run[i] = run_of(index[i]); });
  sort_by_digits(sorted, 32 - std::countl_zero(all_runs.count() - 1), stream);
  for_each_index(count, stream,
                 [run_of, index = sorted.indices.data(), run = sorted.digits.data()] __device__(
                     std::uint32_t i) { index[i] -= run_of.edges[run[i]]; });
  return std::move(sorted.indices);
}

}  // namespace memprof::cuda
