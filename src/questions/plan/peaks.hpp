#pragma once

#include "memprof/plans.hpp"
#include "questions/common.hpp"

namespace memprof::questions {

/// One entry, or none if the trace is a graph without its plan.
/// @throws input_error if the trace is of another format
std::vector<pool_plan> explain_plan(selected_trace const& selected, plan_options const& options);

}  // namespace memprof::questions
