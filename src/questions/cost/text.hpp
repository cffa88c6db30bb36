#pragma once

#include "memprof/cost.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<graph_cost> const& answer);

/// A node's lists, each as one cell.
std::string tensors_text(std::span<node_tensor const> tensors);
std::string attributes_text(node_cost const& node);

}  // namespace memprof::questions
