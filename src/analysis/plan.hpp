#pragma once

#include <vector>

#include "analysis/subject.hpp"
#include "memprof/plans.hpp"

namespace memprof::analysis {

/// One entry, or none if the trace is a graph without its plan.
/// @throws input_error if the trace is of another format
std::vector<pool_plan> explain_plan(subject const& asked, plan_options const& options);

}  // namespace memprof::analysis
