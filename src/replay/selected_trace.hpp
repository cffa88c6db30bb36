#pragma once

#include <vector>

#include "engine/replay.hpp"
#include "memprof/options.hpp"
#include "model/trace.hpp"
#include "replay/sites/site_namer.hpp"

namespace memprof::replay {

/// What a question is asked of: some pools of one trace.
struct selected_trace {
  model::trace const& trace;
  std::vector<model::pool const*> pools;
  engine::replayer run_engine;
  model::problem_counts& problems;  ///< Receives what the replay finds.
  site_namer const& namer;
  model::column_store& store;   ///< For whatever grows with the number of events.
  engine::time_range window{};  ///< In the trace's time.
  model::problem_counts file_problems = problems;  ///< Those known before any replay.

  selected_trace only(model::pool const& pool) const {
    auto narrowed = *this;
    narrowed.pools = {&pool};
    return narrowed;
  }

  /// For a further replay, which would count the same problems again.
  selected_trace counting_into(model::problem_counts& elsewhere) const {
    return {trace, pools, run_engine, elsewhere, namer, store, window, file_problems};
  }

  /// Where the window starts, on the file's own clock.
  std::int64_t start_ns() const { return trace.clock_ns(std::max<std::int64_t>(window.from, 0)); }

  /// The first and the last picosecond that `when` stands for, in the trace's time.
  std::int64_t earliest(time_point when) const;
  std::int64_t latest(time_point when) const;
};

}  // namespace memprof::replay
