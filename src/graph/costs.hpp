#pragma once

#include "graph/flatten.hpp"
#include "memprof/graph_options.hpp"

namespace memprof::graph {

struct duration {
  std::int64_t compute_ns = 0;
  std::int64_t memory_ns = 0;
};

/// How long one run of a node takes under grappler's roofline model. Shapes must be settled.
duration estimate(std::span<node const> nodes, node const& one, device_speed speed);

}  // namespace memprof::graph
