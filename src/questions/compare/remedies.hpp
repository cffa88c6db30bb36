#pragma once

#include <string_view>

#include "memprof/comparison.hpp"
#include "memprof/conclusions.hpp"

namespace memprof::questions {

/// How to record or select what a gap leaves out, in whole sentences; empty if the gap says it.
std::string_view remedy_for(caveat const& gap);

/// Those of all gaps, each once.
std::vector<finding> remedies_for(std::span<caveat const> caveats);

}  // namespace memprof::questions
