#pragma once

#include "analysis/subject.hpp"
#include "memprof/events.hpp"

namespace memprof::analysis {

/// The series of each pool, interleaved by time and then by position in the file.
std::vector<pool_events> list_events(subject const& asked);

}  // namespace memprof::analysis
