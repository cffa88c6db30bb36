#pragma once

#include <string>
#include <vector>

#include "analysis/oom_groups.hpp"

namespace memprof::writers {

/// The verdict as a sentence, with the figures behind it.
std::string describe_verdict(analysis::located_failure found);

/// What to try, most promising first.
std::vector<std::string> advise(analysis::located_failure found);

}  // namespace memprof::writers
