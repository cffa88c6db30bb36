#include "analysis/whatif/recorded_segments.hpp"

#include "model/limits.hpp"

namespace memprof::analysis::whatif {
namespace {

std::uint64_t end_of(held_segment const& segment) {
  auto const end = segment.address + static_cast<std::uint64_t>(segment.size);
  return end < segment.address ? ~std::uint64_t{0} : end;
}

/// Segments that never overlap, whatever the file says.
class segment_set {
 public:
  void add(held_segment const& segment) {
    remove(segment);
    keep(segment, segment.address, end_of(segment));
  }

  void remove(held_segment const& range) {
    auto at = _by_end.upper_bound(range.address);
    while (at != _by_end.end() && at->second.address < end_of(range)) {
      auto const whole = at->second;
      at = _by_end.erase(at);
      keep(whole, whole.address, range.address);
      keep(whole, end_of(range), end_of(whole));
    }
  }

  /// Mapped runs that touch become one.
  std::vector<held_segment> joined() const {
    std::vector<held_segment> all;
    for (auto const& [end, segment] : _by_end) {
      if (!all.empty() && all.back().is_expandable && segment.is_expandable &&
          all.back().arena == segment.arena && end_of(all.back()) == segment.address) {
        all.back().size += segment.size;
      } else {
        all.push_back(segment);
      }
    }
    return all;
  }

 private:
  void keep(held_segment part, std::uint64_t from, std::uint64_t until) {
    if (from >= until) return;
    part.address = from;
    part.size = static_cast<std::int64_t>(until - from);
    _by_end.emplace(until, part);
  }

  std::map<std::uint64_t, held_segment> _by_end;
};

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
  if (!pool.final_segments) return;
  for (auto const& segment : *pool.final_segments) {
    if (segment.in_private_pool) _private[segment.address] = {segment.size, segment.is_expandable};
  }
  for (std::size_t row = 0; row < pool.reserved.rows(); ++row) {
    auto const range = _private.find(pool.reserved.address[row]);
    if (range != _private.end() && !range->second.is_expandable) {
      range->second.since = pool.reserved.position[row];
    }
  }
}

arena_id arena_finder::of(std::uint64_t stream, bool in_private_pool) {
  auto const first = _streams.try_emplace(stream, static_cast<arena_id>(count())).first->second;
  model::limits::streams.enforce(_streams.size());
  return in_private_pool ? static_cast<arena_id>(first + 1) : first;
}

bool arena_finder::is_in_private_pool(std::uint64_t address, std::int64_t position) const {
  auto const above = _private.upper_bound(address);
  if (above == _private.begin()) return false;
  auto const& [first, range] = *std::prev(above);
  return address - first < static_cast<std::uint64_t>(range.size) && position > range.since;
}

std::vector<held_segment> starting_segments(model::pool const& pool, arena_finder& arenas) {
  segment_set held;
  bool maps_pages = false;
  for (auto const& segment : *pool.final_segments) {
    held.add({.address = segment.address,
              .size = segment.size,
              .arena = arenas.of(segment.stream, segment.in_private_pool),
              .is_expandable = segment.is_expandable});
    maps_pages = maps_pages || segment.is_expandable;
  }
  auto const& history = pool.reserved;
  for (auto row = history.rows(); row-- > 0;) {
    held_segment const range{.address = history.address[row],
                             .size = history.size[row],
                             .arena = arenas.of(history.stream[row], false),
                             .is_expandable = maps_pages};
    model::opens_block(history.kind[row]) ? held.remove(range) : held.add(range);
  }
  auto segments = held.joined();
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

}  // namespace memprof::analysis::whatif
