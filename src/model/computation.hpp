#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "model/symbols.hpp"

namespace memprof::model {

/// A node of a graph, with what one run of it is estimated to take.
struct graph_node {
  string_id name{};
  string_id op{};
  string_id device{};
  std::int64_t compute_ns = 0;
  std::int64_t memory_ns = 0;
  std::int64_t runs = 1;
  std::optional<std::int64_t> measured_ns{};  ///< Of all its runs.
  std::vector<tensor_id> inputs{};
  std::vector<tensor_id> outputs{};
  std::vector<std::pair<string_id, string_id>> attributes{};
};

/// A recorded run of a node that allocated nothing.
struct idle_run {
  string_id node{};
  string_id device{};
  std::int64_t time = 0;
  std::int64_t position = 0;  ///< Among the positions of the memory events.
};

/// What TensorFlow's files say beyond their memory events.
///
/// Their sites have the operator's type as `op` and the node's name as `scope`.
/// A graph's tensors have `node:port` as `op`.
struct computation {
  bool is_graph = false;
  std::vector<graph_node> nodes;  ///< Inputs before their users.
  std::optional<std::int64_t> elapsed_ns;
  std::vector<idle_run> idle_runs;
};

}  // namespace memprof::model
