#pragma once

#include "questions/cost/totals.hpp"
#include "render/data/rows.hpp"

namespace memprof::render {

void for_each_field(cost_figures const& time, auto& field) {
  field("count", time.count);
  field("measured_ns", time.measured_ns);
  field("compute_ns", time.compute_ns);
  field("memory_ns", time.memory_ns);
  field("upper_ns", time.upper_ns());
  field("lower_ns", time.lower_ns);
}

void for_each_field(efficiencies const& efficiency, auto& field) {
  field("overall_efficiency", efficiency.overall);
  field("compute_efficiency", efficiency.compute);
  field("memory_efficiency", efficiency.memory);
}

void for_each_field(operator_cost const& row, auto& field) {
  field.record("OperatorCost");
  field("op", row.op);
  for_each_field(row.time, field);
  field("share", row.share);
  field("cumulative_share", row.cumulative_share);
  for_each_field(row.efficiency, field);
}

void for_each_field(node_tensor const& tensor, auto& field) {
  field.record("Tensor");
  field("name", tensor.name);
  field("type", tensor.type);
  field("shape", tensor.shape);
}

struct listed_node {
  node_cost const* node = &blank<node_cost>;
  bool is_verbose = false;
};

void for_each_field(listed_node const& listed, auto& field) {
  auto const& node = *listed.node;
  field.record("NodeCost");
  field("name", node.name);
  field("op", node.op);
  field("device", node.device);
  for_each_field(node.time, field);
  for_each_field(node.efficiency, field);
  if constexpr (is_table<decltype(field)>) {
    field("inputs", questions::tensors_text(node.inputs));
    field("outputs", questions::tensors_text(node.outputs));
    field("attributes", questions::attributes_text(node));
  } else {
    using attribute = std::pair<std::string, std::string>;
    field("inputs", node.inputs);
    if (!field.shows(listed.is_verbose)) return;
    field("outputs", node.outputs);
    field("attributes", keyed{node.attributes, &attribute::first, &attribute::second});
  }
}

void for_each_field(graph_cost const& graph, auto& field) {
  field.record("GraphCost", "Where the time of a TensorFlow graph goes.");
  for_each_field(graph.total, field);
  field("elapsed_ns", graph.elapsed_ns);
  field("upper_efficiency", graph.upper_efficiency);
  field("lower_efficiency", graph.lower_efficiency);
  field("operators", graph.operators);
  if (!field.shows(graph.asked.per_node)) return;
  field("nodes", std::views::transform(graph.nodes, [&](auto const& node) {
          return listed_node{&node, graph.asked.verbose};
        }));
}

void for_each_field(result<graph_cost> const& answer, auto& field) {
  answer_fields("CostAnswer", answer, field);
  field("pools", all_pools(answer));
}

inline void add_rows(table_writer& out, result<graph_cost> const& answer) {
  if (auto const graphs = all_pools(answer);
      graphs.empty() || !graphs.front().pool->asked.per_node) {
    add_list_rows(out, answer, &graph_cost::operators);
    return;
  }
  add_pool_rows<listed_node>(out, answer, [](graph_cost const& graph, auto add) {
    for (auto const& node : graph.nodes) add(listed_node{&node});
  });
}

}  // namespace memprof::render
