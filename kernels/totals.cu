#include <cub/device/device_reduce.cuh>

#include "kernels/chunk_view.cuh"
#include "kernels/stages.hpp"
#include "kernels/total_table.cuh"

namespace memprof::cuda {
namespace {

using engine::site_total;

struct block_in_flow {
  chunk_view view;
  range_finder range_of;
  engine::flow which;

  template <typename Add>
  __device__ void operator()(std::uint32_t event, Add add) const {
    auto const row = view.carried + event;
    if (!engine::is_in_flow(view.what[row], which)) return;
    auto const block = which == engine::flow::begun ? row : view.ends[row];
    bool const older = block == no_row;
    add(range_of(event), older ? engine::older_site : view.site[block],
        view.size[older ? row : block]);
  }
};

}  // namespace

total_table::total_table(std::size_t most_totals, stream_view stream)
    : _most_totals{most_totals}, _stream{stream} {
  if (most_totals > max_rows)
    throw device_memory_error{"too many totals for one chunk on the device"};
  _slots = {most_totals + most_totals / 2 + 1, stream};
  _slots.fill_bytes(0);
}

std::vector<site_total> total_table::to_host() const {
  device_buffer<site_total> const totals{_most_totals, _stream};
  device_buffer<std::uint32_t> count{1, _stream};
  count.fill_bytes(0);
  for_each_index(_slots.size(), _stream,
                 [slots = _slots.data(), out = totals.data(),
                  taken = count.data()] __device__(std::uint32_t at) {
                   if (slots[at].key == 0) return;
                   auto const key = slots[at].key - 1;
                   out[atomicAdd(taken, 1U)] = {static_cast<std::uint32_t>(key >> 32),
                                                static_cast<site_id>(key),
                                                static_cast<std::int64_t>(slots[at].blocks),
                                                static_cast<std::int64_t>(slots[at].bytes)};
                 });
  return totals.to_host(count.element(0));
}

std::size_t count_sites(device_chunk const& chunk) {
  device_buffer<site_id> const highest{1, chunk.stream};
  run_cub("counting sites", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Max(scratch, bytes, chunk.rows.site.data(), highest.data(),
                                  chunk.row_count(), chunk.stream);
  });
  return std::size_t{highest.element(0)} + 1;
}

std::vector<site_total> find_flow_totals(device_chunk const& chunk, std::size_t sites,
                                         engine::edges edges, engine::flow which) {
  device_ranges const ranges{edges, chunk.stream};
  std::size_t most_totals = 0;
  for (std::uint32_t range = 0; range < ranges.count(); ++range) {
    most_totals += std::min<std::size_t>(ranges.length(range), sites + 1);  // With `older_site`.
  }
  total_table table{most_totals, chunk.stream};
  table.add_all(chunk.events, block_in_flow{chunk_view{chunk}, ranges.finder(), which});
  return table.to_host();
}

}  // namespace memprof::cuda
