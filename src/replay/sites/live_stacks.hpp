#pragma once

#include <vector>

#include "replay/replayed_pool.hpp"

namespace memprof::replay {

/// The live bytes that were allocated through one path of calls.
struct live_stack {
  site_row held;                     ///< Under the name that a breakdown by site gives them.
  std::vector<model::frame> frames;  ///< Outermost first; empty if the trace has none.
};

/// A live set by whole stack, largest first. The rows sum to the live bytes.
/// `replayed` must be grouped by site.
std::vector<live_stack> stacks_of(replayed_pool const& replayed, engine::live_set const& live);

}  // namespace memprof::replay
