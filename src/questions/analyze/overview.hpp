#pragma once

#include <iosfwd>
#include <ostream>

#include "memprof/results.hpp"

namespace memprof::questions {

/// False for one trace, or for a few that are not the ranks of a job: those are shown in full.
bool needs_overview(result<pool_summary> const& answer);

/// A job of any size on one screen.
void write_overview(std::ostream& out, result<pool_summary> const& answer);

}  // namespace memprof::questions
