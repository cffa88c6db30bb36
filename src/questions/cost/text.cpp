#include "questions/answers.hpp"
#include "questions/cost/fields.hpp"

namespace memprof::questions {
namespace {

using cells = std::vector<std::string>;

std::string percent(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.1f}%", 100 * *fraction) : "-";
}

/// A row whose middle exists only if the run was measured.
cells row_of(cells first, bool is_measured, cells const& measured, cells const& last = {}) {
  if (is_measured) first.insert(first.end(), measured.begin(), measured.end());
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

void print_totals(std::ostream& out, graph_cost const& graph) {
  auto const& total = graph.total;
  out << fmt::format("\n{}: {}\n", pool_title(graph.name), format_count(total.count, "node run"));
  if (graph.elapsed_ns) {
    out << fmt::format("  measured    {} node after node, {} from start to end\n",
                       format_duration(total.measured_ns.value_or(0)),
                       format_duration(*graph.elapsed_ns));
  }
  out << fmt::format("  analytical  {} upper bound, {} lower bound\n",
                     format_duration(total.upper_ns()), format_duration(total.lower_ns));
  if (graph.elapsed_ns) {
    out << fmt::format("  efficiency  {} upper, {} lower (analytical over start to end)\n",
                       percent(graph.upper_efficiency), percent(graph.lower_efficiency));
  }
}

void print_operators(std::ostream& out, graph_cost const& graph) {
  bool const is_measured = graph.elapsed_ns.has_value();
  text_table table{row_of(row_of({"<operator", "count"}, is_measured, {"measured"},
                                 {"share", "cumulative", "upper", "lower"}),
                          is_measured, {"efficiency", "compute", "memory"})};
  for (auto const& row : graph.operators) {
    auto const& [overall, compute, memory] = row.efficiency;
    table.add(
        row_of(row_of({row.op, format_count(row.time.count)}, is_measured,
                      {format_duration(row.time.time_ns())},
                      {percent(row.share), percent(row.cumulative_share),
                       format_duration(row.time.upper_ns()), format_duration(row.time.lower_ns)}),
               is_measured, {percent(overall), percent(compute), percent(memory)}));
  }
  out << '\n';
  table.print(out);
}

void print_nodes(std::ostream& out, graph_cost const& graph) {
  bool const is_measured = graph.elapsed_ns.has_value();
  text_table table{row_of({"<node", "<operator", "compute", "memory"}, is_measured,
                          {"measured", "compute eff.", "memory eff."}, {"<inputs"})};
  for (auto const& node : graph.nodes) {
    table.add(row_of({node.name, node.op, format_duration(node.time.compute_ns),
                      format_duration(node.time.memory_ns)},
                     is_measured,
                     {format_duration(node.time.time_ns()), percent(node.efficiency.compute),
                      percent(node.efficiency.memory)},
                     {tensors_text(node.inputs)}));
  }
  out << '\n';
  table.print(out);
}

void print_details(std::ostream& out, node_cost const& node) {
  out << '\n'
      << for_terminal(fmt::format("{} = {} on {}", node.name, node.op, node.device)) << '\n';
  auto const print = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) out << fmt::format("  {:<12}{}\n", label, for_terminal(text));
  };

  print("inputs", tensors_text(node.inputs));
  print("outputs", tensors_text(node.outputs));
  print("attributes", attributes_text(node));
}

}  // namespace

std::string tensors_text(std::span<node_tensor const> tensors) {
  std::string text;
  for (auto const& each : tensors) {
    text += fmt::format("{}{} {}{}", text.empty() ? "" : ", ", each.name, each.type, each.shape);
  }
  return text;
}

std::string attributes_text(node_cost const& node) {
  std::string text;
  for (auto const& [name, value] : node.attributes)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

void write(std::ostream& out, result<graph_cost> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  print_traces(out, answer, [&](trace_result<graph_cost> const& trace) {
    for (auto const& graph : trace.pools) {
      print_totals(out, graph);
      print_operators(out, graph);
      if (graph.asked.per_node) print_nodes(out, graph);
      if (!graph.asked.verbose) continue;
      for (auto const& node : graph.nodes) print_details(out, node);
    }
  });
}

}  // namespace memprof
