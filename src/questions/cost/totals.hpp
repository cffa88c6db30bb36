#pragma once

#include "memprof/cost.hpp"
#include "questions/common.hpp"

namespace memprof::questions {

/// Grappler's cost report: one entry, for the nodes on the devices of the pools asked about.
/// @throws input_error if the trace is not from a graph
std::vector<graph_cost> total_costs(selected_trace const& selected, cost_options const& options);

/// A node's lists, each as one cell.
std::string tensors_text(std::span<node_tensor const> tensors);
std::string attributes_text(node_cost const& node);

}  // namespace memprof::questions
