#pragma once

#include <string_view>

#include "memprof/comparison.hpp"

namespace memprof::writers {

/// How to record or select what a gap leaves out, in whole sentences; empty if the gap says it.
std::string_view remedy_for(caveat const& gap);

}  // namespace memprof::writers
