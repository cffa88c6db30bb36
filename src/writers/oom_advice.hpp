#pragma once

#include <string>
#include <vector>

#include "analysis/oom_groups.hpp"
#include "writers/text_findings.hpp"

namespace memprof::writers {

/// What failed first, and the verdict on it with its figures. There must be a failure.
std::string describe_failures(trace_list const& traces,
                              std::span<analysis::located_failure const> failures);

/// What to try, most promising first.
std::vector<std::string> advise(analysis::located_failure found);

}  // namespace memprof::writers
