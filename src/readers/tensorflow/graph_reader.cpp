#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_set>

#include "graph/costs.hpp"
#include "graph/shapes.hpp"
#include "memprof/errors.hpp"
#include "readers/tensorflow/common.hpp"
#include "readers/tensorflow/graph_trace.hpp"
#include "readers/tensorflow/parsing.hpp"
#include "readers/tensorflow/reader.hpp"
#include "readers/tensorflow/recognition.hpp"
#include "readers/tensorflow/run_metadata.hpp"

namespace memprof::readers::tensorflow {
namespace {

using model::problem;
using name_list = std::vector<std::string_view>;

constexpr std::size_t max_named_operators = 12;

/// Adds the outputs of the signatures whose key is `wanted`.
void add_outputs(name_list& fetches, pb::MetaGraph const& meta, auto wanted) {
  for (auto const& signature : meta.signature_def()) {
    if (!wanted(signature.key())) continue;
    for (auto const& output : signature.value().outputs()) {
      if (!output.value().name().empty()) fetches.emplace_back(output.value().name());
    }
  }
}

/// The nodes that nothing uses, less those that set variables up or save them.
name_list find_ends(graph::function const& main) {
  std::unordered_set<std::string_view> used{main.nodes.size()};
  for (auto const& each : main.nodes) {
    for (auto const input : each.inputs) used.insert(graph::node_name_in(input));
  }
  name_list ends;
  name_list all;
  for (auto const& each : main.nodes) {
    all.push_back(each.name);
    bool const is_upkeep = each.name.starts_with("save/") || each.name == "init" ||
                           each.op.starts_with("Assign") || each.op == "VarIsInitializedOp";
    if (!is_upkeep && !used.contains(each.name)) ends.push_back(each.name);
  }
  return ends.empty() ? all : ends;
}

name_list choose_fetches(pb::MetaGraph const& meta, graph::function const& main,
                         std::span<std::string const> asked, model::trace& trace) {
  name_list fetches;
  for (auto const& name : asked) {
    auto const before = fetches.size();
    add_outputs(fetches, meta, [&](auto const& key) { return key == name; });
    if (fetches.size() == before) fetches.emplace_back(name);
  }
  if (!asked.empty()) return fetches;
  for (auto const& collection : meta.collection_def()) {
    auto const& names = collection.value().node_list().value();
    if (collection.key() == "train_op") fetches.assign(names.begin(), names.end());
  }
  // A model's signatures are alternatives, and Keras stores the same one under two names.
  if (fetches.empty()) {
    add_outputs(fetches, meta, [](auto const& key) { return key == "serving_default"; });
    if (!fetches.empty()) return fetches;
  }
  add_outputs(fetches, meta,
              [](auto const& key) { return !key.starts_with("__saved_model_init"); });
  if (!fetches.empty()) return fetches;
  add_remark(trace, "The file names no outputs, so each unused node is one; --fetch chooses.");
  return find_ends(main);
}

void report_gaps(graph::shape_gaps const& gaps, bool sizes_are_recorded, model::trace& trace) {
  trace.problems.add(problem::unknown_operator, gaps.unknown_operators);
  if (!sizes_are_recorded) trace.problems.add(problem::unknown_shape, gaps.tensors);
  if (gaps.tensors == 0) return;
  std::vector<std::string> origins;
  for (auto const& [op, node] : gaps.origins) {
    if (origins.size() < max_named_operators) origins.push_back(fmt::format("{} ({})", op, node));
  }
  if (gaps.origins.size() > origins.size()) {
    origins.push_back(fmt::format("{} more", gaps.origins.size() - origins.size()));
  }
  add_remark(trace, fmt::format("{} lower bound: shapes stay unknown from {}.",
                                sizes_are_recorded ? "Analytical times are a" : "A",
                                fmt::join(origins, ", ")));
  if (gaps.lacks_batch_size) add_remark(trace, "Give --batch-size.");
}

model::graph_node& add_node(model::trace& trace, std::span<graph::node const> nodes,
                            graph::node const& one, std::string_view device,
                            graph_options const& options) {
  auto& strings = trace.names.strings;
  auto const taken = graph::estimate(nodes, one, graph::speed_of(device, options.simulated));
  auto& added = trace.graph->nodes.emplace_back(
      model::graph_node{strings.intern(one.name), strings.intern(one.op), strings.intern(device),
                        taken.compute_ns, taken.memory_ns});
  if (options.keep_details) add_details(added, trace.names, nodes, one);
  return added;
}

void add_simulated_run(model::trace& trace, std::span<graph::node const> nodes,
                       graph_options const& options, model::column_store& store) {
  std::map<std::string_view, std::string> placed;
  std::vector<std::string_view> devices;
  graph::integers durations_ns;
  for (auto const& each : nodes) {
    auto& device = placed[each.device];
    if (device.empty()) device = graph::place(each.device, options.simulated);
    auto const& added = add_node(trace, nodes, each, device, options);
    devices.emplace_back(device);
    durations_ns.push_back(graph::plus(added.compute_ns, added.memory_ns));
  }
  add_tensors(trace, nodes, graph::simulate(nodes, devices, durations_ns), store);
  for (auto& pool : trace.pools) pool.sizes = model::size_meaning::requested;
}

void add_recorded_run(model::trace& trace, std::span<graph::node const> nodes,
                      recording const& recorded, graph_options const& options,
                      model::column_store& store) {
  for (auto const& each : nodes) {
    auto const found = recorded.by_node.find(each.name);
    if (found == recorded.by_node.end()) continue;
    auto& added = add_node(trace, nodes, each, found->second.device, options);
    added.runs = found->second.runs;
    added.measured_ns = found->second.total_ns;
  }
  auto const& described_nodes = trace.graph->nodes;
  if (described_nodes.empty()) throw input_error{"the run metadata names no node of this graph"};
  // TensorFlow starts each device with a `_SOURCE` that is in no graph.
  auto const strangers = std::ssize(recorded.by_node) - std::ssize(described_nodes) -
                         (recorded.by_node.contains("_SOURCE") ? 1 : 0);
  trace.problems.add(problem::node_not_in_graph, std::max<std::int64_t>(strangers, 0));
  trace.graph->elapsed_ns = recorded.elapsed_ns;
  add_tensors(trace, nodes, recorded.runs, store);
}

model::trace trace_of(pb::MetaGraph const& meta, pb::Graph const& stated,
                      graph_options const& options, model::column_store& store) {
  if (stated.node().empty()) throw input_error{"empty or truncated: the graph holds no nodes"};
  auto const source = source_of(stated, meta.meta_info_def().stripped_op_list());
  model::trace trace;
  trace.graph.emplace().is_graph = true;
  if (options.run_metadata.empty()) {
    add_remark(trace, "An estimate from a simulated run.");
    auto nodes = graph::flatten(source, choose_fetches(meta, source.main, options.fetches, trace),
                                {}, trace.problems);
    report_gaps(graph::settle_shapes(nodes, options.batch_size), false, trace);
    add_simulated_run(trace, nodes, options, store);
    return trace;
  }
  auto const recorded = read_recording(options.run_metadata, trace.problems);
  name_list ran;
  for (auto const& [name, measured] : recorded.by_node) ran.emplace_back(name);
  auto nodes = graph::flatten(source, {}, ran, trace.problems);
  report_gaps(graph::settle_shapes(nodes, options.batch_size), true, trace);
  add_recorded_run(trace, nodes, recorded, options, store);
  return trace;
}

}  // namespace

model::trace read_graph(io::input_file& file, model::column_store& store,
                        graph_options const& options) {
  google::protobuf::Arena arena;
  auto const kind = identify(file.head()).kind;
  if (kind == message_kind::graph) {
    return trace_of(pb::MetaGraph::default_instance(), parse<pb::Graph>(file, store, arena),
                    options, store);
  }
  if (kind == message_kind::meta_graph) {
    auto const& meta = parse<pb::MetaGraph>(file, store, arena);
    return trace_of(meta, meta.graph_def(), options, store);
  }
  auto const& all = parse<pb::SavedModel>(file, store, arena).meta_graphs();
  if (all.empty()) throw input_error{"empty: the SavedModel holds no graph"};
  auto trace = trace_of(all[0], all[0].graph_def(), options, store);
  if (all.size() > 1) add_remark(trace, fmt::format("The first of {} graphs is read.", all.size()));
  return trace;
}

}  // namespace memprof::readers::tensorflow
