#pragma once

#include <optional>
#include <vector>

#include "analysis/labels.hpp"
#include "analysis/subject.hpp"
#include "memprof/results.hpp"

namespace memprof::analysis {

/// A pool's allocated series under the default rules, with its starting bytes recovered.
struct replayed_pool {
  replayed_pool(subject const& asked, model::pool const& one, grouping by)
      : trace{&asked.trace},
        pool{&one},
        namer{&asked.namer},
        store{&asked.store},
        groups{asked.namer, one.allocated, by, asked.store} {}

  model::trace const* trace;
  model::pool const* pool;
  site_namer const* namer;
  model::column_store* store;
  grouper groups;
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

  /// When an event happened. The start of the window counts as the time of its first.
  std::optional<std::int64_t> time_ns(engine::position at) const;

  /// A live set by group, largest first. The rows sum to the live bytes.
  std::vector<site_row> breakdown(engine::live_set const& live, std::size_t top) const;
  /// The row for live bytes that no site explains.
  site_row unknown_origin(std::int64_t bytes) const;
};

/// Replays every pool of `asked`, and counts its problems.
std::vector<replayed_pool> replay_pools(subject const& asked, engine::query const& wanted,
                                        grouping by = grouping::site);

/// The flows by group of a pool that was replayed. Each cut is the first event of the next
/// interval.
engine::answer flows_between(subject const& asked, replayed_pool const& replayed,
                             std::span<model::site_id const> groups,
                             std::vector<engine::position> cuts);

}  // namespace memprof::analysis
