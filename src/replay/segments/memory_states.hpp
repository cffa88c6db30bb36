#pragma once

#include <span>
#include <vector>

#include "memprof/oom.hpp"
#include "replay/event_order.hpp"
#include "replay/segments/segment_map.hpp"

namespace memprof::replay {

/// Only snapshots say where their segments lie.
inline bool has_layout(model::pool const& pool) { return pool.tracks_awaiting_free; }

/// What `divide_memory` needs of a replay.
engine::query query_for_states(model::pool const& pool, std::vector<engine::moment> live_sets);

/// Is shown the segments at a place, by its index, if the file tells where every block lies.
using layout_visitor = std::function<void(std::size_t, segment_map const&)>;

struct divided_memory {
  std::vector<memory_state> states;
  std::optional<std::int64_t>
      peak_reserved_bytes;  ///< In the window, by the events of the reserved series.
};

/// The bytes of each kind just before each of the sorted `places`, in one pass for all of them.
/// `events` counts the allocated series' events before each, and `first_live` is at the first.
/// `has_failed` if they are failures.
divided_memory divide_memory(selected_trace const& selected, replayed_pool const& replayed,
                             engine::live_set const& first_live, std::span<place const> places,
                             std::span<std::int64_t const> events, bool has_failed,
                             layout_visitor const& visit = {});

}  // namespace memprof::replay
