#pragma once

#include <vector>

#include "analysis/steps.hpp"
#include "analysis/subject.hpp"
#include "memprof/growth.hpp"

namespace memprof::analysis {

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
  std::vector<std::vector<step_start>> starts;
};

trace_growth find_growth(subject const& asked, growth_options const& options);

/// Compares the dumps of each process. `ends` has the final states of each of the answer's traces.
void compare_dumps(result<pool_growth>& answer, std::span<std::vector<final_state> const> ends);

}  // namespace memprof::analysis
