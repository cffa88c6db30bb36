#include "questions/whatif/recorded_segments.hpp"

#include "model/limits.hpp"
#include "questions/common.hpp"
#include "replay/segments/layout_replay.hpp"

namespace memprof::questions::whatif {
namespace {

/// A plain segment's size tells whether it is for small blocks. A mapped run's blocks do.
void mark_small_segments(model::pool const& pool, std::vector<held_segment>& segments) {
  for (auto& segment : segments) {
    segment.is_small =
        segment.is_expandable ? segment.size % large_segment != 0 : segment.size <= small_segment;
  }
  if (std::ranges::none_of(segments, &held_segment::is_expandable)) return;
  auto const see = [&](std::uint64_t address, std::int64_t size) {
    auto* const home = size <= largest_small_block ? segment_at(segments, address) : nullptr;
    if (home && home->is_expandable) home->is_small = true;
  };
  for (auto const& segment : *pool.final_segments) {
    for (auto const& each : segment.blocks) {
      if (each.state != model::final_block::status::idle) see(each.address, each.size);
    }
  }
  auto const& events = pool.allocated;
  for (std::size_t row = 0; row < events.rows(); ++row) see(events.address[row], events.size[row]);
}

}  // namespace

arena_finder::arena_finder(model::pool const& pool) {
  if (!pool.final_segments || pool.events_name_pools) return;
  for (auto const& segment : *pool.final_segments) {
    if (segment.private_pool == model::private_pool_id::none) continue;
    _private[segment.address] = {segment.size, segment.private_pool, segment.is_expandable};
  }
  for (std::size_t row = 0; row < pool.reserved.rows(); ++row) {
    auto const range = _private.find(pool.reserved.address[row]);
    if (range != _private.end() && !range->second.is_expandable) {
      range->second.since = pool.reserved.position[row];
    }
  }
}

arena_id arena_finder::of(std::uint64_t stream, model::private_pool_id pool) {
  auto const [known, is_new] =
      _ids.try_emplace({stream, pool}, static_cast<arena_id>(_keys.size()));
  if (is_new) _keys.push_back(known->first);
  model::limits::streams.enforce(_keys.size());
  return known->second;
}

model::private_pool_id arena_finder::private_pool_at(std::uint64_t address,
                                                     std::int64_t position) const {
  auto const above = _private.upper_bound(address);
  if (above == _private.begin()) return {};
  auto const& [first, range] = *std::prev(above);
  bool const holds =
      address - first < static_cast<std::uint64_t>(range.size) && position > range.since;
  return holds ? range.pool : model::private_pool_id::none;
}

std::vector<held_segment> held_at_start(model::pool const& pool, arena_finder& arenas,
                                        model::column_store& store) {
  auto const map = starting_segments(pool, store);
  std::vector<held_segment> segments;
  for (auto const& [address, piece] : map.pieces()) {
    auto const traits = piece.traits;
    segments.push_back({.address = address,
                        .size = piece.size,
                        .arena = arenas.of(traits.stream, traits.private_pool),
                        .is_expandable = traits.is_expandable});
  }
  mark_small_segments(pool, segments);
  return segments;
}

std::int64_t peak_reserved(model::pool const& pool, std::int64_t start) {
  auto const& history = pool.reserved;
  auto peak = start;
  auto level = start;
  for (std::size_t row = 0; row < history.rows(); ++row) {
    level += model::opens_block(history.kind[row]) ? history.size[row] : -history.size[row];
    peak = std::max(peak, level);
  }
  for (auto const counter : pool.stats.reserved.stored()) peak = std::max(peak, counter);
  return peak;
}

}  // namespace memprof::questions::whatif
