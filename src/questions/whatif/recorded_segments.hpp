#pragma once

#include <map>
#include <vector>

#include "model/trace.hpp"
#include "questions/whatif/call_log.hpp"

namespace memprof::questions::whatif {

/// Numbers the arenas of a pool. Before PyTorch 2.12, events do not name their private pool, so the
/// segments of the dump tell it.
class arena_finder {
 public:
  explicit arena_finder(model::pool const& pool);

  /// @throws input_error if there are more than any process has
  arena_id of(std::uint64_t stream, model::private_pool_id pool);

  /// Of an event's block.
  arena_id of(model::event_table const& table, std::size_t row) {
    auto const stream = table.stream[row];
    auto const named = table.private_pool[row];
    if (named != model::private_pool_id::none) return of(stream, named);
    if (stream == 0 && _private.empty()) return 0;
    return of(stream, private_pool_at(table.address[row], table.position[row]));
  }

  std::vector<arena_key> const& all() const { return _keys; }

 private:
  struct private_range {
    std::int64_t size = 0;
    model::private_pool_id pool{};
    bool is_expandable = false;
    std::int64_t since = -1;  ///< Until then, its addresses may have been another segment's.
  };

  model::private_pool_id private_pool_at(std::uint64_t address, std::int64_t position) const;

  std::vector<arena_key> _keys{{}};
  std::map<arena_key, arena_id> _ids{{{}, 0}};
  std::map<std::uint64_t, private_range> _private;
};

/// The segments before the first event, by address. `pool` must have final segments.
std::vector<held_segment> held_at_start(model::pool const& pool, arena_finder& arenas,
                                        model::column_store& store);

/// The most that the run held, by its segment events or its counters.
std::int64_t peak_reserved(model::pool const& pool, std::int64_t start);

/// The one of `segments` that holds `address`, or null.
template <typename Segments>
auto* segment_at(Segments& segments, std::uint64_t address) {
  auto const above = std::ranges::upper_bound(segments, address, {}, &held_segment::address);
  auto* const below = above == segments.begin() ? nullptr : &above[-1];
  return below && address - below->address < static_cast<std::uint64_t>(below->size) ? below
                                                                                     : nullptr;
}

}  // namespace memprof::questions::whatif
