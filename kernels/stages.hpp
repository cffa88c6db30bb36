#pragma once

#include <vector>

#include "kernels/device_chunk.hpp"

// The device side of `engine::stages`, whose contracts apply. One source file for each.

namespace memprof::cuda {

/// The stable order of each run of `keys`, as indices within the run.
device_buffer<std::uint32_t> order_runs(device_buffer<std::int64_t> const& keys,
                                        device_ranges const& runs, stream_view stream);
/// For each time, how many keys of its series are below it.
std::vector<std::uint32_t> count_earlier(held_series const& held,
                                         std::span<engine::series_time const> times);
/// `held.order` at each index.
std::vector<std::uint32_t> read_order(held_series const& held,
                                      std::span<std::uint32_t const> indices);
/// Fills the chunk's events from `held`, in order, from index `first` on.
void gather(held_series const& held, std::uint32_t first, device_chunk& chunk);

void sort_by_address(device_chunk& chunk);

void pair(device_chunk& chunk);
device_buffer<position> partner_positions(device_chunk const& chunk);

carry make_carry(device_chunk const& chunk);

std::vector<engine::chunk_tally> sum_levels(device_chunk& chunk, engine::level_source source);

std::vector<engine::box> find_boxes(device_chunk const& chunk, engine::edges edges,
                                    engine::tie winner);

/// One more than the highest site. It bounds the number of totals.
std::size_t count_sites(device_chunk const& chunk);

std::vector<engine::live_block> find_live_blocks(device_chunk const& chunk, engine::probes after);
std::vector<engine::site_total> find_live_totals(device_chunk const& chunk, std::size_t sites,
                                                 engine::probes after);

std::vector<engine::site_total> find_flow_totals(device_chunk const& chunk, std::size_t sites,
                                                 engine::edges edges, engine::flow which);

}  // namespace memprof::cuda
