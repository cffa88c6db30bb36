#include "questions/cost/totals.hpp"

#include "model/limits.hpp"

namespace memprof::questions {
namespace {

/// Adds `part` to `sum`, `runs` times.
void accumulate(std::int64_t& sum, std::int64_t part, std::int64_t runs = 1) {
  if (part > (model::magnitude_limit - sum) / runs) model::limits::cost_total.refuse();
  sum += part * runs;
}

void add(cost_figures& sum, model::graph_node const& node) {
  sum.count += node.runs;
  accumulate(sum.compute_ns, node.compute_ns, node.runs);
  accumulate(sum.memory_ns, node.memory_ns, node.runs);
  accumulate(sum.lower_ns, std::max(node.compute_ns, node.memory_ns), node.runs);
  if (!node.measured_ns) return;
  sum.measured_ns = sum.measured_ns.value_or(0);
  accumulate(*sum.measured_ns, *node.measured_ns);
}

std::optional<double> ratio(std::int64_t part, std::optional<std::int64_t> whole) {
  if (whole.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(*whole);
}

efficiencies efficiencies_of(cost_figures const& time) {
  return {ratio(time.upper_ns(), time.measured_ns), ratio(time.compute_ns, time.measured_ns),
          ratio(time.memory_ns, time.measured_ns)};
}

node_cost cost_of(model::symbols const& names, model::graph_node const& node, bool verbose) {
  auto const text = [&](model::string_id id) { return std::string{names.strings[id]}; };
  auto const tensor = [&](model::tensor_id id) {
    auto const found = names.tensors[id];
    return node_tensor{text(found.op), text(found.type), text(found.shape)};
  };
  node_cost made;
  made.name = text(node.name);
  made.op = text(node.op);
  made.device = text(node.device);
  add(made.time, node);
  made.efficiency = efficiencies_of(made.time);
  for (auto const id : node.inputs) made.inputs.push_back(tensor(id));
  if (!verbose) return made;
  for (auto const id : node.outputs) made.outputs.push_back(tensor(id));
  for (auto const& [name, value] : node.attributes) {
    made.attributes.emplace_back(text(name), text(value));
  }
  std::ranges::sort(made.attributes);
  return made;
}

std::vector<operator_cost> rank(std::map<std::string_view, cost_figures> const& by_operator,
                                std::int64_t total_ns) {
  std::vector<operator_cost> rows;
  rows.reserve(by_operator.size());
  for (auto const& [op, time] : by_operator) {
    rows.push_back({.op = std::string{op}, .time = time, .efficiency = efficiencies_of(time)});
  }
  std::ranges::stable_sort(rows, std::greater{},
                           [](auto const& row) { return row.time.time_ns(); });
  for (std::int64_t so_far = 0; auto& row : rows) {
    so_far += row.time.time_ns();
    row.share = ratio(row.time.time_ns(), total_ns).value_or(0);
    row.cumulative_share = ratio(so_far, total_ns).value_or(0);
  }
  return rows;
}

}  // namespace

std::vector<graph_cost> total_costs(selected_trace const& selected, cost_options const& options) {
  auto const& graph = selected.trace.graph;
  if (!graph || !graph->is_graph) {
    throw input_error{
        "not a TensorFlow graph; `cost` reads a graph, and a run of it through --run-metadata"};
  }
  if (selected.pools.empty()) return {};
  auto const& names = selected.trace.names;
  graph_cost answer;
  answer.asked = {.per_node = options.per_node || options.verbose, .verbose = options.verbose};
  std::set<std::string_view> devices;
  for (auto const* pool : selected.pools) {
    answer.name.append(devices.empty() ? "" : ", ").append(pool->name);
    devices.insert(pool->device);
  }
  std::map<std::string_view, cost_figures> by_operator;
  for (auto const& node : graph->nodes) {
    if (!devices.contains(names.strings[node.device])) continue;
    add(answer.total, node);
    add(by_operator[names.strings[node.op]], node);
    if (answer.asked.per_node) answer.nodes.push_back(cost_of(names, node, options.verbose));
  }
  answer.operators = rank(by_operator, answer.total.time_ns());
  answer.elapsed_ns = graph->elapsed_ns;
  answer.upper_efficiency = ratio(answer.total.upper_ns(), answer.elapsed_ns);
  answer.lower_efficiency = ratio(answer.total.lower_ns, answer.elapsed_ns);
  std::vector<graph_cost> only;
  only.push_back(std::move(answer));
  return only;
}

}  // namespace memprof::questions
