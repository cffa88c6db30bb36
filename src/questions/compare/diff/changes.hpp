#pragma once

#include "questions/analyze/parts.hpp"
#include "questions/compare/text.hpp"

namespace memprof::questions {

diff_result compare_runs(summaries const& old_run, summaries const& new_run, std::size_t top);

pool_namer namer_of(diff_result const& answer);

}  // namespace memprof::questions
