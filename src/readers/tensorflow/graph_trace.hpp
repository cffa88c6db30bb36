#pragma once

#include "graph/schedule.hpp"
#include "model/trace.hpp"

// From a graph and a run of it to the common model.

namespace memprof::readers::tensorflow {

/// Adds a pool for each device. Each output of a run is a block, from the microsecond in which
/// its node starts until just after the one in which its last user ends.
/// @throws input_error if the run is too long or its tensors too large to count
void add_tensors(model::trace& trace, std::span<graph::node const> nodes,
                 std::span<graph::run const> runs, model::column_store& store);

/// Fills in a node's tensors and attributes.
void add_details(model::graph_node& made, model::symbols& names, std::span<graph::node const> nodes,
                 graph::node const& one);

}  // namespace memprof::readers::tensorflow
