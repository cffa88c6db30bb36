#pragma once

#include <vector>

#include "kernels/device_chunk.hpp"

// The device side of `engine::stages`, whose contracts apply. One source file for each.

namespace memprof::cuda {

/// The stable order of each run of `keys`, as indices within the run.
device_buffer<std::uint32_t> order_runs(device_buffer<std::int64_t> const& keys, engine::edges runs,
                                        cudaStream_t stream);

void sort_by_address(device_chunk& chunk);

void pair(device_chunk& chunk);
device_buffer<position> partner_positions(device_chunk const& chunk);

carry make_carry(device_chunk const& chunk);

std::vector<engine::chunk_tally> sum_levels(device_chunk& chunk, engine::level_source source);

std::vector<engine::box> find_boxes(device_chunk const& chunk, engine::edges ranges,
                                    engine::tie winner);

std::vector<engine::live_block> find_live_blocks(device_chunk const& chunk, engine::probes after);
std::vector<engine::site_total> find_live_totals(device_chunk const& chunk, engine::probes after);

std::vector<engine::site_total> find_flow_totals(device_chunk const& chunk, engine::edges ranges,
                                                 engine::flow which);

// Shared by several stages.

/// Sorts `keys` stably, looking only at the bits that vary. Returns where each came from.
device_buffer<std::uint32_t> stable_sort(device_buffer<std::uint64_t>& keys, cudaStream_t stream);

/// A key for `total_by_key`.
constexpr std::uint64_t total_key(std::uint32_t group, site_id site) {
  return std::uint64_t{group} << 32 | site;
}

/// Counts the blocks of each key, and sums their sizes.
std::vector<engine::site_total> total_by_key(device_buffer<std::uint64_t> keys,
                                             device_buffer<std::int64_t> const& sizes,
                                             cudaStream_t stream);

}  // namespace memprof::cuda
