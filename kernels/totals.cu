#include <cub/device/device_reduce.cuh>

#include "kernels/chunk_view.cuh"
#include "kernels/selection.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

using engine::site_total;

struct amount {
  std::int64_t blocks;
  std::int64_t bytes;
};

struct amount_of {
  std::uint32_t const* order;
  std::int64_t const* sizes;
  constexpr amount operator()(std::uint32_t i) const { return {1, sizes[order[i]]}; }
};

struct add_amounts {
  constexpr amount operator()(amount a, amount b) const {
    return {a.blocks + b.blocks, a.bytes + b.bytes};
  }
};

struct is_in_flow {
  chunk_view view;
  engine::flow which;
  constexpr bool operator()(std::uint32_t event) const {
    return engine::is_in_flow(view.what[view.carried + event], which);
  }
};

}  // namespace

std::vector<site_total> total_by_key(device_buffer<std::uint64_t> keys,
                                     device_buffer<std::int64_t> const& sizes,
                                     cudaStream_t stream) {
  auto const count = static_cast<std::uint32_t>(keys.size());
  if (count == 0) return {};
  auto const order = stable_sort(keys, stream);
  device_buffer<std::uint64_t> const distinct{count, stream};
  device_buffer<amount> const amounts{count, stream};
  device_buffer<std::uint32_t> const distinct_count{1, stream};
  run_cub("totalling by site", stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.data(), distinct.data(),
                                          sequence_of(amount_of{order.data(), sizes.data()}),
                                          amounts.data(), distinct_count.data(), add_amounts{},
                                          count, stream);
  });
  device_buffer<site_total> const totals{distinct_count.element(0), stream};
  for_each_index(totals.size(), stream,
                 [key = distinct.data(), sum = amounts.data(),
                  out = totals.data()] __device__(std::uint32_t i) {
                   out[i] = {static_cast<std::uint32_t>(key[i] >> 32), static_cast<site_id>(key[i]),
                             sum[i].blocks, sum[i].bytes};
                 });
  return totals.to_host();
}

std::vector<site_total> find_flow_totals(device_chunk const& chunk, engine::edges ranges,
                                         engine::flow which) {
  chunk_view const view{chunk};
  auto const events = select_indices(chunk.events, chunk.stream, is_in_flow{view, which});
  device_buffer<std::uint32_t> const edges{ranges, chunk.stream};
  device_buffer<std::uint64_t> keys{events.count, chunk.stream};
  device_buffer<std::int64_t> const sizes{events.count, chunk.stream};
  for_each_index(events.count, chunk.stream,
                 [view, which, range_of = range_finder{edges}, selected = events.indices.data(),
                  key = keys.data(), size = sizes.data()] __device__(std::uint32_t k) {
                   auto const row = view.carried + selected[k];
                   auto const block = which == engine::flow::begun ? row : view.ends[row];
                   bool const older = block == no_row;
                   key[k] = total_key(range_of(selected[k]),
                                      older ? engine::older_site : view.site[block]);
                   size[k] = view.size[older ? row : block];
                 });
  return total_by_key(std::move(keys), sizes, chunk.stream);
}

}  // namespace memprof::cuda
