#pragma once

#include <map>

#include "graph/flatten.hpp"

namespace memprof::graph {

/// What stays unknown after inference.
struct shape_gaps {
  std::int64_t tensors = 0;            ///< Whose size is therefore too low.
  std::int64_t unknown_operators = 0;  ///< Nodes that no rule knows.
  bool lacks_batch_size = false;
  /// The types of operator at which shapes first become unknown, each with one such node.
  std::map<std::string_view, std::string_view> origins;
};

/// Gives every node its outputs: what `_output_shapes` states, completed by inference.
/// @throws input_error if an input names an output that does not exist
shape_gaps settle_shapes(std::span<node> nodes, std::optional<std::int64_t> batch_size);

}  // namespace memprof::graph
