// A block is live at a consecutive run of the probes. To list them, a prefix sum over the runs and
// a search give one thread to each (block, probe) pair, however unevenly the blocks live.

#include <cub/device/device_scan.cuh>

#include "kernels/chunk_view.cuh"
#include "kernels/stages.hpp"
#include "kernels/total_table.cuh"

namespace memprof::cuda {
namespace {

/// How many probes a row's block is reported for.
struct probe_run {
  probe_run(device_chunk const& chunk, device_buffer<position> const& after)
      : view{chunk},
        last_chunk{chunk.last},
        probes{after.data()},
        probe_count{static_cast<std::uint32_t>(after.size())} {}

  chunk_view view;
  bool last_chunk;
  position const* probes;
  std::uint32_t probe_count;

  constexpr std::uint32_t first_probe(std::uint32_t row) const {
    return count_below(probes, probe_count, view.position_of(row));
  }

  constexpr std::int64_t operator()(std::uint32_t row) const {
    if (!engine::begins_block(view.what[row])) return 0;
    bool const never_ends = view.ended_by[row] == no_row;
    if (never_ends && !last_chunk) return 0;
    auto const end = never_ends ? view.first + view.segment_of_event.edges[view.segment_of(row) + 1]
                                : view.position_of(view.ended_by[row]);
    return count_below(probes, probe_count, end) - first_probe(row);
  }
};

struct block_at_probes {
  probe_run run;

  template <typename Add>
  __device__ void operator()(std::uint32_t row, Add add) const {
    auto const count = run(row);
    if (count == 0) return;
    auto const first = run.first_probe(row);
    auto const site = run.view.site[row];
    auto const size = run.view.size[row];
    for (auto probe = first; probe < first + count; ++probe) add(probe, site, size);
  }
};

}  // namespace

std::vector<engine::live_block> find_live_blocks(device_chunk const& chunk, engine::probes after) {
  device_buffer<position> const probes{after, chunk.stream};
  probe_run const run{chunk, probes};
  auto const rows = chunk.row_count();
  device_buffer<std::int64_t> const run_ends{rows, chunk.stream};
  run_cub("counting live blocks", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, sequence_of(run), run_ends.data(), rows,
                                         chunk.stream);
  });
  auto const count = static_cast<std::size_t>(run_ends.element(rows - 1));
  if (count > max_rows) throw backend_error{"too many live blocks for one chunk on the device"};

  device_buffer<engine::live_block> const blocks{count, chunk.stream};
  for_each_index(
      count, chunk.stream,
      [run, rows, ends = run_ends.data(), out = blocks.data()] __device__(std::uint32_t k) {
        auto const row = count_below(ends, rows, std::int64_t{k} + 1);
        auto const run_begin = static_cast<std::uint32_t>(row == 0 ? 0 : ends[row - 1]);
        out[k] = {run.first_probe(row) + (k - run_begin), run.view.position_of(row)};
      });
  return blocks.to_host();
}

std::vector<engine::site_total> find_live_totals(device_chunk const& chunk, std::size_t sites,
                                                 engine::probes after) {
  std::size_t most_totals = 0;
  for (auto const probe : after) {
    auto const event = static_cast<std::uint32_t>(std::max<position>(probe - chunk.first, 0));
    auto const rows = chunk.carried + chunk.segments.length(chunk.segments.range_of(event));
    most_totals += std::min<std::size_t>(rows, sites);
  }
  device_buffer<position> const probes{after, chunk.stream};
  total_table table{most_totals, chunk.stream};
  table.add_all(chunk.row_count(), block_at_probes{{chunk, probes}});
  return table.to_host();
}

}  // namespace memprof::cuda
