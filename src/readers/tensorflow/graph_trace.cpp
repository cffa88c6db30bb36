#include "readers/tensorflow/graph_trace.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "model/limits.hpp"
#include "readers/tensorflow/common.hpp"

namespace memprof::readers::tensorflow {
namespace {

constexpr std::size_t max_shown_items = 16;
constexpr std::size_t max_shown_bytes = 80;

std::int64_t to_whole_us(std::int64_t ns) { return ns / ns_per_us * ns_per_us; }

/// The outputs of one node. If it runs several times, as in a loop, the last run makes them.
struct node_outputs {
  graph::run const* maker = nullptr;
  graph::node const* node = nullptr;
  graph::integers last_use_ns{};  ///< By port.

  void use(std::size_t port, std::int64_t until_ns) {
    if (port < last_use_ns.size()) last_use_ns[port] = std::max(last_use_ns[port], until_ns);
  }
};

/// In the order in which the nodes first run.
std::vector<node_outputs> find_uses(std::span<graph::node const> nodes,
                                    std::span<graph::run const> runs) {
  std::vector<node_outputs> all;
  std::unordered_map<std::string_view, std::size_t> index{runs.size()};
  std::vector<std::size_t> of_run;
  for (auto const& each : runs) {
    auto const [entry, is_new] = index.try_emplace(each.node, all.size());
    if (is_new) all.emplace_back();
    auto& made = all[of_run.emplace_back(entry->second)];
    if (is_new || !each.outputs.empty()) made.maker = &each;
    made.last_use_ns.resize(made.maker->outputs.size());
    for (std::size_t port = 0; port < each.outputs.size(); ++port) made.use(port, each.end_ns);
  }
  graph::integers end_ns(all.size());
  for (std::size_t at = 0; at < runs.size(); ++at) {
    end_ns[of_run[at]] = std::max(end_ns[of_run[at]], runs[at].end_ns);
  }

  std::vector<std::optional<std::size_t>> of_node(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (auto const found = index.find(nodes[at].name); found != index.end()) {
      all[of_node[at].emplace(found->second)].node = &nodes[at];
    }
  }
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!of_node[at]) continue;
    // What is swapped to the host need not stay on the device for this node.
    auto const swapped = nodes[at].source->list("_swap_to_host");
    for (std::int64_t position = 0; auto const [maker, port] : nodes[at].data()) {
      if (std::ranges::count(swapped, position++) > 0 || !of_node[maker]) continue;
      all[*of_node[maker]].use(static_cast<std::size_t>(port), end_ns[*of_node[at]]);
    }
  }
  return all;
}

std::string tensor_name(std::string_view node, std::size_t port) {
  return fmt::format("{}:{}", node, port);
}

std::string items_text(auto const& items, auto show) {
  std::string text;
  for (std::size_t at = 0; at < std::min(items.size(), max_shown_items); ++at) {
    text.append(at == 0 ? "" : ",").append(show(items[at]));
  }
  return items.size() > max_shown_items ? text + ",..." : text;
}

std::string attribute_text(graph::attribute const& shown) {
  using kind = graph::attribute::kind;
  auto const plain = [](auto number) { return fmt::to_string(number); };
  auto const items = [&]() -> std::string {
    switch (shown.holds) {
      case kind::boolean:
        return items_text(shown.numbers, [](auto each) { return each != 0 ? "true" : "false"; });
      case kind::type: return items_text(shown.numbers, graph::type_name);
      case kind::real: return items_text(shown.reals, plain);
      case kind::shape: return items_text(shown.shapes, graph::shape_text);
      case kind::text:
        return items_text(shown.texts, [](std::string_view each) {
          return std::string{each.substr(0, max_shown_bytes)} +
                 (each.size() > max_shown_bytes ? "..." : "");
        });
      default: return items_text(shown.numbers, plain);
    }
  }();
  if (shown.holds == kind::tensor) {
    return "tensor" + graph::shape_text(shown.shapes.front()) +
           (items.empty() ? "" : '{' + items + '}');
  }
  return shown.is_list ? '[' + items + ']' : items;
}

}  // namespace

void add_tensors(model::trace& trace, std::span<graph::node const> nodes,
                 std::span<graph::run const> runs, model::column_store& store) {
  trace.base_ns = to_whole_us(std::ranges::min(runs, {}, &graph::run::start_ns).start_ns);
  auto const time_of = [&](std::int64_t ns) {
    if (ns - trace.base_ns > longest_run_ns) {
      model::limits::duration.refuse("a simulated run needs a faster --machine");
    }
    return (to_whole_us(ns) - trace.base_ns) * 1000;
  };
  std::map<std::string, model::pool> pools;
  std::int64_t position = 0;
  for (auto const& [maker, node, last_use_ns] : find_uses(nodes, runs)) {
    auto const name = short_device_name(maker->device);
    auto& pool = pools.try_emplace(name, name, store).first->second;
    model::limits::pools.enforce(pools.size());
    pool.device = maker->device;
    pool.allocated.addresses_are_keys = true;
    pool.order = model::event_order::time_then_frees;
    auto const site = intern_node(trace.names, maker->node, node ? node->op : "");
    for (std::size_t port = 0; port < last_use_ns.size(); ++port) {
      auto const key = static_cast<std::uint64_t>(position);
      auto const size = maker->output_bytes[port];
      auto const row = pool.allocated.append(
          {model::event_kind::alloc, time_of(maker->start_ns), key, size, site, position++});
      pool.allocated.tensor.set(
          row, intern_tensor(trace.names, tensor_name(maker->node, port), maker->outputs[port]));
      pool.allocated.append({model::event_kind::free, time_of(last_use_ns[port]) + 1000, key, size,
                             site, position++});
    }
  }
  for (auto& [name, pool] : pools) trace.pools.push_back(std::move(pool));
}

void add_details(model::graph_node& made, model::symbols& names, std::span<graph::node const> nodes,
                 graph::node const& one) {
  auto const output = [&](graph::node const& maker, std::size_t port) {
    return intern_tensor(names, tensor_name(maker.name, port), maker.outputs[port]);
  };
  for (auto const [maker, port] : one.data()) {
    made.inputs.push_back(output(nodes[maker], static_cast<std::size_t>(port)));
  }
  for (std::size_t port = 0; port < one.outputs.size(); ++port) {
    made.outputs.push_back(output(one, port));
  }
  for (auto const& each : one.source->attributes) {
    if (each.name.starts_with('_')) continue;
    made.attributes.emplace_back(names.strings.intern(each.name),
                                 names.strings.intern(attribute_text(each)));
  }
}

}  // namespace memprof::readers::tensorflow
