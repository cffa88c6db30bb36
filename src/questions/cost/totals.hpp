#pragma once

#include "memprof/cost.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::questions {

/// Grappler's cost report: one entry, for the nodes on the devices of the pools asked about.
/// @throws input_error if the trace is not from a graph
std::vector<graph_cost> total_costs(replay::selected_trace const& selected,
                                    cost_options const& options);

}  // namespace memprof::questions
