#pragma once

#include <span>
#include <vector>

#include "analysis/pool_replay.hpp"
#include "memprof/oom.hpp"

namespace memprof::analysis {

/// A time and a position in the file: what orders the events of all series of a pool.
using place = std::pair<std::int64_t, std::int64_t>;

inline place place_of(model::event_table const& table, std::size_t row) {
  return {table.time[row], table.position[row]};
}

/// Just after the event `at` of the allocated series, or before its first.
place place_after(replayed_pool const& replayed, engine::position at);

/// Only snapshots say where their segments lie.
inline bool has_layout(model::pool const& pool) { return pool.tracks_awaiting_free; }

/// The rows of the failures in the window, earliest first.
std::vector<std::size_t> failed_rows(model::event_table const& notices, engine::time_range window);

/// How many rows come before each of the sorted `places`.
std::vector<std::int64_t> rows_before(model::event_table const& table,
                                      std::span<place const> places);

/// The state of a pool's allocated series just before `when`.
inline engine::moment moment_before(model::pool const& pool, place when) {
  return engine::moment::after_events(rows_before(pool.allocated, {&when, 1}).front());
}

/// What `divide_memory` needs of a replay. The first live set must be at the first place.
engine::query query_for_states(model::pool const& pool, std::vector<engine::moment> live_sets);

/// The bytes of each kind just before each of the sorted `places`, in one pass for all of them.
/// `events` counts the allocated series' events before each. `has_failed` if they are failures.
std::vector<memory_state> divide_memory(subject const& asked, replayed_pool const& replayed,
                                        std::span<place const> places,
                                        std::span<std::int64_t const> events, bool has_failed);

}  // namespace memprof::analysis
