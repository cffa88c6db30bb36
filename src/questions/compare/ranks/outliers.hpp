#pragma once

#include "memprof/ranks.hpp"
#include "questions/analyze/parts.hpp"

namespace memprof::questions {

ranks_result compare_ranks(summaries const& job, ranks_options const& options);

}  // namespace memprof::questions
