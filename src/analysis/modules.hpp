#pragma once

#include <string>
#include <vector>

#include "analysis/subject.hpp"
#include "memprof/results.hpp"

namespace memprof::analysis {

/// The figures of each pool that is a plan, largest peak first.
std::vector<module_plan> describe_plans(subject const& asked, breakdown const& rows);

/// The compiled module for which the allocation in `row` was made.
/// Several if the trace cannot tell which; none if it was for something else.
std::vector<std::string> modules_behind(model::trace const& trace, model::event_table const& table,
                                        std::size_t row);

}  // namespace memprof::analysis
