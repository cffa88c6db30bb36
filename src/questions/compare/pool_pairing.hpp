#pragma once

#include "questions/analyze/summary.hpp"
#include "questions/compare/caveats.hpp"

namespace memprof::questions {

/// Either pool may be null, if only the other trace has it.
struct pool_pair {
  summary_trace const* old_trace = nullptr;
  summary_trace const* new_trace = nullptr;
  pool_summary const* old_pool = nullptr;
  pool_summary const* new_pool = nullptr;
};

/// What pools of one kind share: the name without the device's number, or the module's id.
std::string kind_of(pool_summary const& pool);

/// Pairs the latest traces of two runs, then their pools. What is left over becomes a caveat.
std::vector<pool_pair> pair_pools(summaries const& old_run, summaries const& new_run,
                                  caveat_list& caveats);

}  // namespace memprof::questions
