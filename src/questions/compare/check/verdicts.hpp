#pragma once

#include "memprof/check.hpp"
#include "questions/analyze/summary.hpp"

namespace memprof::questions {

/// Unless `every_pool` is set, host pools are passed over in a trace that has one on a device.
check_result check_peaks(summaries run, std::optional<summaries> baseline,
                         check_options const& options, bool every_pool);

}  // namespace memprof::questions
