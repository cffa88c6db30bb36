#pragma once

#include "memprof/diff.hpp"
#include "questions/analyze/summary.hpp"

namespace memprof::questions {

diff_result compare_runs(summaries const& old_run, summaries const& new_run, std::size_t top);

}  // namespace memprof::questions
