#pragma once

#include "questions/compare/check/readings.hpp"

namespace memprof::questions {

/// The dump that a pool of a folded run peaks in.
using pool_sources = std::map<pool_summary const*, trace_info const*>;

/// Leaves each rank's pools with its latest dump alone. Each is that of the dump in which the
/// device peaks, with whatever any other dump says about a higher peak or a failed allocation.
pool_sources fold_dumps(summaries& run);

/// Unless `every_pool` is set, host pools are passed over in a trace that has one on a device.
check_result check_peaks(summaries run, std::optional<summaries> baseline,
                         check_options const& options, std::span<further_limit const> further,
                         bool every_pool);

}  // namespace memprof::questions
