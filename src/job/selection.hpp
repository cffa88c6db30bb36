#pragma once

#include <string>

#include "memprof/options.hpp"

namespace memprof::jobs {

/// The options that decide what a summary of given files says, spelled as flags. Defaults are left
/// out.
std::string describe_selection(job const& settings, grouping by);

}  // namespace memprof::jobs
