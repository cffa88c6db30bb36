#pragma once

#include <vector>

#include "memprof/plans.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::questions {

/// One entry, or none if the trace is a graph without its plan.
/// @throws input_error if the trace is of another format
std::vector<pool_plan> explain_plan(replay::selected_trace const& selected,
                                    plan_options const& options);

}  // namespace memprof::questions
