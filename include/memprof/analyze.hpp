#pragma once

#include <ostream>

#include "memprof/conclusions.hpp"

namespace memprof {

struct analyze_options {
  breakdown rows{};
};

/// Each pool's start, peak and end, and what holds the peak.
result<pool_summary> analyze(job const& input, analyze_options const& options = {});

/// Joins saved results of `analyze`, such as those of a job's shards. `input.paths` are their files
/// or folders. A missing shard shows in `job_info::shards`; a repeated one counts once.
/// @throws input_error if they contradict each other
result<pool_summary> merge(job const& input, std::size_t top = 0);

/// Sums the sites beyond the first `top` (0: none) into one row, in an answer that has them all.
result<pool_summary> with_top_rows(result<pool_summary> answer, std::size_t top);

conclusions conclude(result<pool_summary> const& answer);

/// As text, a job is shown as an overview, unless `each_trace` is set.
void write(std::ostream& out, result<pool_summary> const& answer, output_format format,
           bool each_trace = false);

}  // namespace memprof
