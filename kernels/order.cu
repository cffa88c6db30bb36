#include "kernels/primitives.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {

device_buffer<std::uint32_t> order_runs(device_buffer<std::int64_t> const& keys, engine::edges runs,
                                        cudaStream_t stream) {
  auto const count = keys.size();
  device_buffer<std::uint64_t> sorted{count, stream};
  for_each_index(count, stream,
                 [in = keys.data(), out = sorted.data()] __device__(std::uint32_t i) {
                   out[i] = static_cast<std::uint64_t>(in[i]) ^ std::uint64_t{1}
                                                                    << 63;  // Negative keys first.
                 });
  auto by_key = stable_sort(sorted, stream);
  if (runs.size() == 2) return by_key;

  // A second stable sort, by run, separates the runs again and keeps each in order.
  device_buffer<std::uint32_t> const run_edges{runs, stream};
  range_finder const run_of{run_edges};
  for_each_index(count, stream,
                 [run_of, order = by_key.data(), out = sorted.data()] __device__(std::uint32_t i) {
                   out[i] = run_of(order[i]);
                 });
  auto by_run = stable_sort(sorted, stream);
  for_each_index(count, stream,
                 [run_of, order = by_key.data(), out = by_run.data()] __device__(std::uint32_t i) {
                   out[i] = order[out[i]] - run_of.edges[run_of(i)];
                 });
  return by_run;
}

}  // namespace memprof::cuda
