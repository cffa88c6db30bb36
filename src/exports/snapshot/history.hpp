#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "exports/snapshot/entry.hpp"
#include "replay/selected_trace.hpp"

/// The history of any pool, as PyTorch's allocator would have recorded it.
namespace memprof::exports::snapshot {

/// Hands over the events of `pool` in the window, after an allocation for each block that is live
/// at its start, and returns the segments at its end. The levels are those of the default rules,
/// but nothing is left to repair: each free has its allocation, each block lies in a segment, and
/// blocks tile the segments. Takes memory for the live blocks, not for the events.
std::vector<model::final_segment> list_history(replay::selected_trace const& selected,
                                               model::pool const& pool, listener const& emit);

/// What `list_history` has to make up for the pools of `selected`; empty if nothing.
std::string made_up_parts(replay::selected_trace const& selected);

void write_snapshot(std::ostream& out, replay::selected_trace const& selected);

}  // namespace memprof::exports::snapshot
