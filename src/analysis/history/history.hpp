#pragma once

#include <string>
#include <vector>

#include "analysis/history/entry.hpp"
#include "analysis/subject.hpp"

/// Any pool, retold as PyTorch's allocator would have recorded it.
namespace memprof::analysis::history {

/// Hands over the events of `pool` in the window, after an allocation for each block that is live
/// at its start, and returns the segments at its end. The levels are those of the default rules,
/// but nothing is left to repair: each free has its allocation, each block lies in a segment, and
/// blocks tile the segments. Takes memory for the live blocks, not for the events.
std::vector<model::final_segment> retell(subject const& asked, model::pool const& pool,
                                         listener const& tell);

/// What `retell` has to make up for the pools of `asked`; empty if nothing.
std::string caveat(subject const& asked);

}  // namespace memprof::analysis::history
