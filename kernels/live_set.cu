// A block is live at a consecutive run of the probes. Counting the runs, a prefix sum and a search
// give one thread to each (block, probe) pair, however unevenly the blocks live.

#include <cub/device/device_scan.cuh>

#include "kernels/chunk_view.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

/// How many probes a row's block is reported for.
struct probe_run {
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

struct live_pair {
  std::uint32_t probe;
  std::uint32_t row;
};

device_buffer<live_pair> find_pairs(device_chunk const& chunk, engine::probes after) {
  device_buffer<position> const probes{after, chunk.stream};
  probe_run const run{chunk_view{chunk}, chunk.last, probes.data(),
                      static_cast<std::uint32_t>(after.size())};
  auto const rows = chunk.row_count();
  device_buffer<std::int64_t> const run_ends{rows, chunk.stream};
  run_cub("counting live blocks", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, sequence_of(run), run_ends.data(), rows,
                                         chunk.stream);
  });
  auto const count = static_cast<std::size_t>(run_ends.element(rows - 1));
  if (count > max_rows) throw backend_error{"too many live blocks for one chunk on the device"};

  device_buffer<live_pair> pairs{count, chunk.stream};
  for_each_index(
      count, chunk.stream,
      [run, rows, ends = run_ends.data(), out = pairs.data()] __device__(std::uint32_t k) {
        auto const row = count_below(ends, rows, std::int64_t{k} + 1);
        auto const run_begin = static_cast<std::uint32_t>(row == 0 ? 0 : ends[row - 1]);
        out[k] = {run.first_probe(row) + (k - run_begin), row};
      });
  return pairs;
}

}  // namespace

std::vector<engine::live_block> find_live_blocks(device_chunk const& chunk, engine::probes after) {
  auto const pairs = find_pairs(chunk, after);
  device_buffer<engine::live_block> const blocks{pairs.size(), chunk.stream};
  for_each_index(pairs.size(), chunk.stream,
                 [view = chunk_view{chunk}, in = pairs.data(), out = blocks.data()] __device__(
                     std::uint32_t k) { out[k] = {in[k].probe, view.position_of(in[k].row)}; });
  return blocks.to_host();
}

std::vector<engine::site_total> find_live_totals(device_chunk const& chunk, engine::probes after) {
  auto const pairs = find_pairs(chunk, after);
  device_buffer<std::uint64_t> keys{pairs.size(), chunk.stream};
  device_buffer<std::int64_t> const sizes{pairs.size(), chunk.stream};
  for_each_index(pairs.size(), chunk.stream,
                 [view = chunk_view{chunk}, in = pairs.data(), key = keys.data(),
                  size = sizes.data()] __device__(std::uint32_t k) {
                   key[k] = total_key(in[k].probe, view.site[in[k].row]);
                   size[k] = view.size[in[k].row];
                 });
  return total_by_key(std::move(keys), sizes, chunk.stream);
}

}  // namespace memprof::cuda
