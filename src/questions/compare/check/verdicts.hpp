#pragma once

#include "questions/compare/check/readings.hpp"

namespace memprof::questions {

/// The dump that a pool of a folded run peaks in.
using pool_sources = std::map<pool_summary const*, trace_info const*>;

/// Leaves each rank's pools with its latest dump alone. Each is that of the dump in which the
/// device peaks, with whatever any other dump says about a higher peak or a failed allocation.
pool_sources fold_dumps(summaries& run);

/// Highest for failed, lowest for passed.
int severity(check_verdict verdict);

/// Both sizes as text; exactly, if they differ but would round alike.
std::pair<std::string, std::string> format_against(std::int64_t bytes, std::int64_t limit);

/// Null if it is a peak, or a gap, that the verdict is about.
checked_limit const* deciding_limit(check_result const& answer);

/// Unless `every_pool` is set, host pools are passed over in a trace that has one on a device.
check_result check_peaks(summaries run, std::optional<summaries> baseline,
                         check_options const& options, std::span<further_limit const> further,
                         bool every_pool);

}  // namespace memprof::questions
