#pragma once

#include <vector>

#include "analysis/pool_replay.hpp"

// Questions about reserved bytes, running peaks, and frees by who made them.

namespace memprof::analysis {

struct reserved_levels {
  /// Whose rows `answer` orders: the allocated ones, if the file states the figure with each.
  model::event_table const* table = nullptr;
  engine::answer answer;
  std::int64_t start_bytes = 0;  ///< What its levels count from.
};

/// Empty if the file does not tell how much was reserved.
std::optional<reserved_levels> replay_reserved(subject const& asked, model::pool const& pool,
                                               engine::box_plan boxes);

/// The bytes that awaited their free before the first event of that series, if the file tells.
std::optional<std::int64_t> awaiting_free_start(model::pool const& pool,
                                                engine::answer const& answer);

/// Any curve but the allocated one. A pool whose file does not tell is left out.
std::vector<pool_timeline> sample_other_curve(subject const& asked,
                                              timeline_options const& options);

/// Replays without pairing, so that each event counts under its own site with its own size.
/// Only the groups and the flows of the result have a meaning.
std::vector<replayed_pool> replay_unpaired(subject const& asked, engine::query const& wanted,
                                           sites_options const& options);

}  // namespace memprof::analysis
