#pragma once

#include "memprof/listings.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::replay {

/// The top of each of `options.samples` equal runs of events. A pool whose file lacks the curve is
/// left out.
std::vector<pool_timeline> sample_timelines(selected_trace const& selected,
                                            timeline_options const& options);

}  // namespace memprof::replay
