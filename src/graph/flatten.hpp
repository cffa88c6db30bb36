#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/source.hpp"
#include "model/problems.hpp"

namespace memprof::graph {

inline constexpr std::int64_t control_port = -1;
inline constexpr std::int64_t max_ports = 1 << 16;

struct edge {
  std::size_t node = 0;
  std::int64_t port = control_port;
};

struct node {
  std::string name;  ///< After the names of the calls that it is in.
  std::string_view op;
  std::string_view device;  ///< As the graph asks for it; may be partial or empty.
  source_node const* source = nullptr;
  std::vector<edge> inputs{};  ///< Data, then control.
  std::size_t data_inputs = 0;
  std::vector<tensor> outputs{};

  /// A `Merge` runs as soon as any input arrives, which is what lets a loop start.
  bool is_merge() const { return op == "Merge" || op == "RefMerge"; }
  std::span<edge const> data() const { return std::span{inputs}.first(data_inputs); }
};

/// The nodes that a run needs, with function calls replaced by their bodies, and no outputs yet.
/// Each node comes after its inputs; a `Merge` after at least one of them.
/// @param fetches nodes that must exist, written like inputs
/// @param extras further nodes to keep if they exist
/// @throws input_error for a cycle, a missing input or a name used twice
std::vector<node> flatten(source const& graph, std::span<std::string_view const> fetches,
                          std::span<std::string_view const> extras,
                          model::problem_counts& problems);

/// The node that an input or a fetch names.
std::string_view node_name_in(std::string_view input);

}  // namespace memprof::graph
