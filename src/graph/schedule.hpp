#pragma once

#include "graph/flatten.hpp"
#include "memprof/graph_options.hpp"

namespace memprof::graph {

/// One execution of a node, recorded or simulated.
struct run {
  std::string node;
  std::string device;  ///< In full.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::vector<tensor> outputs{};
  integers output_bytes{};
};

/// The full name of the device that a node gets when it asks for `wanted`.
std::string place(std::string_view wanted, machine const& available);

device_speed speed_of(std::string_view device, machine const& available);

/// Runs the graph as grappler's virtual scheduler does: each device takes one node at a time,
/// the earliest ready first, and a loop goes round once. A tensor that changes device gets a
/// `Recv` node there.
/// @param devices,durations_ns one for each node
std::vector<run> simulate(std::span<node const> nodes, std::span<std::string_view const> devices,
                          integers const& durations_ns);

}  // namespace memprof::graph
