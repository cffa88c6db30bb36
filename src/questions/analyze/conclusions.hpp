#pragma once

#include "memprof/conclusions.hpp"
#include "questions/analyze/summary.hpp"

namespace memprof::questions {

/// The highest peak on a GPU, or else of all; empty if there is no pool.
std::optional<finding> highest_peak(summaries const& answer);

/// What to ask next about the worst trace.
std::vector<finding> next_question(summaries const& answer);

}  // namespace memprof::questions
