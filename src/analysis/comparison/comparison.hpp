#pragma once

#include "memprof/check.hpp"
#include "memprof/ranks.hpp"

// Questions that are asked of summaries, and so need no trace.

namespace memprof::analysis {

using summaries = result<pool_summary>;
using summary_trace = trace_result<pool_summary>;

/// The remark on a trace that has pools, but none that `job::pools` names.
inline constexpr std::string_view no_pool_selected = "None of its pools is selected.";

ranks_result compare_ranks(summaries const& job, ranks_options const& options);

diff_result compare_runs(summaries const& old_run, summaries const& new_run, std::size_t top);

/// Unless `every_pool` is set, host pools are passed over in a trace that has one on a device.
check_result check_peaks(summaries run, std::optional<summaries> baseline,
                         check_options const& options, bool every_pool);

}  // namespace memprof::analysis
