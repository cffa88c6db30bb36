#pragma once

#include <string>
#include <string_view>

#include "memprof/cost.hpp"

// The flat fields of the cost report, as fields.hpp has those of the other answers.

namespace memprof::writers {

void for_each_field(cost_figures const& time, auto field) {
  field("count", time.count);
  field("measured_ns", time.measured_ns);
  field("compute_ns", time.compute_ns);
  field("memory_ns", time.memory_ns);
  field("upper_ns", time.upper_ns());
  field("lower_ns", time.lower_ns);
}

void for_each_field(efficiencies const& efficiency, auto field) {
  field("overall_efficiency", efficiency.overall);
  field("compute_efficiency", efficiency.compute);
  field("memory_efficiency", efficiency.memory);
}

void for_each_field(graph_cost const& graph, auto field) {
  for_each_field(graph.total, field);
  field("elapsed_ns", graph.elapsed_ns);
  field("upper_efficiency", graph.upper_efficiency);
  field("lower_efficiency", graph.lower_efficiency);
}

void for_each_field(operator_cost const& row, auto field) {
  field("op", row.op);
  for_each_field(row.time, field);
  field("share", row.share);
  field("cumulative_share", row.cumulative_share);
  for_each_field(row.efficiency, field);
}

void for_each_field(node_cost const& node, auto field) {
  field("name", node.name);
  field("op", node.op);
  field("device", node.device);
  for_each_field(node.time, field);
  for_each_field(node.efficiency, field);
}

void for_each_field(node_tensor const& tensor, auto field) {
  field("name", tensor.name);
  field("type", tensor.type);
  field("shape", tensor.shape);
}

/// A node's lists, each as one cell.
struct node_lists {
  node_lists() = default;
  explicit node_lists(node_cost const& node);

  std::string inputs;
  std::string outputs;
  std::string attributes;
};

void for_each_field(node_lists const& lists, auto field) {
  field("inputs", lists.inputs);
  field("outputs", lists.outputs);
  field("attributes", lists.attributes);
}

}  // namespace memprof::writers
