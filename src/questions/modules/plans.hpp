#pragma once

#include <vector>

#include "render/located.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::questions {

/// The figures of each pool that is a plan, largest peak first.
std::vector<module_plan> describe_plans(replay::selected_trace const& selected,
                                        breakdown const& rows);

/// A dump has a file for each module, so the plans of all files make one list, largest first.
std::vector<render::located<module_plan>> all_plans(result<module_plan> const& answer);

}  // namespace memprof::questions
