#pragma once

#include "memprof/results.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::questions {

/// The compiled module for which the allocation in `row` was made.
/// Several if the trace cannot tell which; none if it was for something else.
std::vector<std::string> modules_behind(model::trace const& trace, model::event_table const& table,
                                        std::size_t row);

/// Gives each summary the plan of the module at its peak, if that is just one.
void add_peak_plans(replay::selected_trace const& selected, std::span<pool_summary> found,
                    breakdown const& rows);

}  // namespace memprof::questions
