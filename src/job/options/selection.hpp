#pragma once

#include "memprof/option_list.hpp"
#include "memprof/options.hpp"

namespace memprof::jobs {

/// The options that decide what a summary of given files says.
option_list describe_selection(job const& settings, breakdown const& rows);

/// Those of them that cannot be applied to a saved result.
option_list fixed_options(option_list all);

}  // namespace memprof::jobs
