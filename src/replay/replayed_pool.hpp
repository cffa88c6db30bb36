#pragma once

#include <optional>
#include <vector>

#include "engine/site_totals.hpp"
#include "memprof/results.hpp"
#include "replay/grouper.hpp"

namespace memprof::replay {

/// A pool's allocated series under the default rules, with its starting bytes recovered.
struct replayed_pool {
  replayed_pool(selected_trace const& selected, model::pool const& one,
                memprof::breakdown const& rows)
      : trace{&selected.trace},
        pool{&one},
        namer{&selected.namer},
        store{&selected.store},
        groups{selected, one, one.allocated, rows} {}

  model::trace const* trace;
  model::pool const* pool;
  site_namer const* namer;
  model::column_store* store;
  grouper groups;
  std::vector<engine::moment> moments;  ///< Those of the live sets of `answer`.
  engine::answer answer;
  std::int64_t start_bytes = 0;  ///< Of the whole trace, whatever the window.
  /// Blocks of the final segments that were live through the whole trace.
  std::vector<model::final_block const*> untouched;
  model::problem_counts problems;  ///< Those that the replay found in this pool.

  model::event_table const& table() const { return pool->allocated; }
  std::size_t row(engine::position at) const {
    store->pace();
    return answer.order.row(at);
  }
  std::int64_t bytes(std::int64_t level) const { return start_bytes + level; }

  /// Where the block began that the event at `at` ends: see `engine::stages::read_partners`.
  engine::position partner(engine::position at) const {
    return answer.partners[static_cast<std::size_t>(at)];
  }

  /// `when` must have been asked for.
  engine::live_set const& live_at(engine::moment when) const;

  /// When an event happened. The start of the window counts as the time of its first.
  std::optional<std::int64_t> time_ns(engine::position at) const;

  bool may_tell_purposes() const { return replay::may_tell_purposes(*trace, *pool); }
  /// Worked out on first use. It needs the partners.
  purposes const& purpose() const;

  /// A live set by group, largest first. The rows sum to the live bytes.
  std::vector<site_row> breakdown(engine::live_set const& live, std::size_t top) const;

  /// The same by other groups. This pool must be grouped by site, and `live` needs its blocks.
  std::vector<site_row> breakdown(engine::live_set const& live, grouper const& by,
                                  std::size_t top) const;
  /// The row for live bytes that no site explains.
  site_row unknown_origin(std::int64_t bytes) const;

 private:
  std::vector<site_row> breakdown(engine::point after, std::span<engine::site_total const> totals,
                                  grouper const& by, std::size_t top) const;

  mutable std::unique_ptr<purposes const> _purposes;
};

/// Replays every pool of `selected`, and counts its problems.
std::vector<replayed_pool> replay_pools(selected_trace const& selected, engine::query const& wanted,
                                        breakdown const& rows = {});

/// The same for one of them.
inline replayed_pool replay_pool(selected_trace const& selected, model::pool const& pool,
                                 engine::query const& wanted, breakdown const& rows = {}) {
  return std::move(replay_pools(selected.only(pool), wanted, rows).front());
}

/// One query that serves several questions. Only the first may ask for boxes or flows.
engine::query combined(std::initializer_list<engine::query> queries);

}  // namespace memprof::replay
