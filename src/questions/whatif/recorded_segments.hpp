#pragma once

#include <map>
#include <vector>

#include "model/trace.hpp"
#include "questions/whatif/allocator/caching_allocator.hpp"

namespace memprof::questions::whatif {

/// Numbers the arenas of a pool. Events do not say whether they are in a private pool, so that is
/// told by the segments that were in one at the dump.
class arena_finder {
 public:
  explicit arena_finder(model::pool const& pool);

  /// @throws input_error if there are more streams than any process has
  arena_id of(std::uint64_t stream, bool in_private_pool);

  /// Of a block that is in use at `position` in the file.
  arena_id at(std::uint64_t stream, std::uint64_t address, std::int64_t position) {
    if (stream == 0 && _private.empty()) return 0;
    return of(stream, is_in_private_pool(address, position));
  }

  std::size_t count() const { return 2 * _streams.size(); }
  bool has_private_pools() const { return !_private.empty(); }

 private:
  struct private_range {
    std::int64_t size = 0;
    bool is_expandable = false;
    std::int64_t since = -1;  ///< Until then, its addresses may have been another segment's.
  };

  bool is_in_private_pool(std::uint64_t address, std::int64_t position) const;

  std::map<std::uint64_t, arena_id> _streams{{0, 0}};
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
