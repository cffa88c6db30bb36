#pragma once

#include <vector>

#include "analysis/labels.hpp"
#include "engine/replay.hpp"
#include "memprof/options.hpp"
#include "model/trace.hpp"

namespace memprof::analysis {

/// What a question is asked of: some pools of one trace.
struct subject {
  model::trace const& trace;
  std::vector<model::pool const*> pools;
  engine::replayer replay;
  model::problem_counts& problems;  ///< Receives what the replay finds.
  site_namer const& namer;
  model::column_store& store;   ///< For whatever grows with the number of events.
  engine::time_range window{};  ///< In the trace's time.

  subject only(model::pool const& pool) const {
    auto narrowed = *this;
    narrowed.pools = {&pool};
    return narrowed;
  }

  /// For a further question, whose replay would count the same problems again.
  subject counting_into(model::problem_counts& elsewhere) const {
    return {trace, pools, replay, elsewhere, namer, store, window};
  }

  /// Where the window starts, on the file's own clock.
  std::int64_t start_ns() const { return trace.clock_ns(std::max<std::int64_t>(window.from, 0)); }

  /// The first and the last picosecond that `when` stands for, in the trace's time.
  std::int64_t earliest(time_point when) const;
  std::int64_t latest(time_point when) const;
};

/// One series to replay under the default rules.
struct series {
  model::pool const* pool;
  model::event_table const* table;
  std::span<model::site_id const> groups{};  ///< If given, they stand in for the sites.
};

/// Replays as many as possible together, in the window of `asked`.
/// Series without addresses also get their `levels`.
std::vector<engine::answer> replay_series(subject const& asked, std::span<series const> all,
                                          engine::query const& wanted);

/// The least start that keeps the bytes of unknown origin from going negative.
std::int64_t least_start(model::event_table const& table, engine::answer const& answer);

/// The bytes reserved before the first event of the reserved series, if the file tells.
std::optional<std::int64_t> reserved_start(model::pool const& pool, engine::answer const& answer);

/// The engine's view of a table. `groups`, if given, stands in for the sites.
engine::series_view view_of(model::event_table const& table,
                            std::span<model::site_id const> groups = {});

}  // namespace memprof::analysis
