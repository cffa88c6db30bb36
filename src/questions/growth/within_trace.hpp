#pragma once

#include <vector>

#include "replay/selected_trace.hpp"
#include "replay/steps/steps.hpp"

namespace memprof::questions {

/// A pool at the end of its trace, to compare with other dumps of the same process.
struct final_state {
  std::vector<site_row> sites;
  std::int64_t end_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::optional<std::int64_t> step;
};

/// One of each for each pool.
struct trace_growth {
  std::vector<pool_growth> pools;
  std::vector<final_state> ends;
  std::vector<std::vector<replay::step_start>> starts;
};

/// What `add_growth` needs of a replay.
engine::query growth_query(engine::time_range window);

void add_growth(trace_growth& found, replay::selected_trace const& selected,
                replay::replayed_pool const& replayed);

}  // namespace memprof::questions
