#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "memprof/results.hpp"

// Where the time of a TensorFlow graph goes. docs/graphs.md describes each figure.

namespace memprof {

/// Of one node, one type of operator, or a whole graph.
struct cost_figures {
  std::int64_t count = 0;  ///< Runs of nodes.
  std::int64_t compute_ns = 0;
  std::int64_t memory_ns = 0;
  std::int64_t lower_ns = 0;  ///< If each node's computing and memory traffic overlap fully.
  std::optional<std::int64_t> measured_ns;

  std::int64_t upper_ns() const { return compute_ns + memory_ns; }
  /// What rows are ordered by, and what shares are of.
  std::int64_t time_ns() const { return measured_ns.value_or(upper_ns()); }
};

struct efficiencies {
  std::optional<double> overall;
  std::optional<double> compute;
  std::optional<double> memory;
};

struct operator_cost {
  std::string op;
  cost_figures time;
  double share = 0;
  double cumulative_share = 0;
  efficiencies efficiency;
};

struct node_tensor {
  std::string name;  ///< `node:port`
  std::string type;
  std::string shape;
};

struct node_cost {
  std::string name;
  std::string op;
  std::string device;
  cost_figures time;
  efficiencies efficiency;
  std::vector<node_tensor> inputs;
  std::vector<node_tensor> outputs;                             ///< Only if verbose.
  std::vector<std::pair<std::string, std::string>> attributes;  ///< Only if verbose.
};

struct graph_cost {
  std::string name;  ///< The pools that it covers.
  cost_options asked;
  cost_figures total;
  std::optional<std::int64_t> elapsed_ns;  ///< From the first measured start to the last end.
  std::optional<double> upper_efficiency;  ///< Of the elapsed time.
  std::optional<double> lower_efficiency;
  std::vector<operator_cost> operators;  ///< Slowest first.
  std::vector<node_cost> nodes;          ///< Inputs before their users.
};

/// One `graph_cost` for each graph. Any other trace fails.
result<graph_cost> cost(job const& input, cost_options const& options = {});

void write(std::ostream& out, result<graph_cost> const& answer, output_format format);

}  // namespace memprof
