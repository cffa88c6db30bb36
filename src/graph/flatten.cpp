#include "graph/flatten.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>
#include <unordered_map>

#include "memprof/errors.hpp"
#include "model/limits.hpp"

namespace memprof::graph {
namespace {

constexpr std::size_t none = SIZE_MAX;
constexpr std::size_t max_call_depth = 100;
/// Calls can multiply a small file without bound. This much is not counted against the limit.
constexpr std::size_t budget_per_node = 32;

using name_index = std::unordered_map<std::string_view, std::size_t>;

/// Where a group of outputs starts, for files that do not define their operators.
std::int64_t usual_first_port(std::string_view group) {
  static std::map<std::string_view, std::int64_t> const ports{
      {"backprop", 1},        {"batch_mean", 1},      {"batch_variance", 2},  {"idx", 1},
      {"indices", 1},         {"offset_backprop", 2}, {"output_true", 1},     {"r1", 1},
      {"reserve_space_1", 3}, {"reserve_space_2", 4}, {"reserve_space_3", 5}, {"scale_backprop", 1},
      {"value_index", 1}};
  auto const found = ports.find(group);
  return found == ports.end() ? 0 : found->second;
}

std::optional<std::int64_t> parse_port(std::string_view text) {
  std::int64_t port = 0;
  auto const [end, failure] = std::from_chars(text.begin(), text.end(), port);
  if (failure != std::errc{} || end != text.end() || port < 0 || port >= max_ports) return {};
  return port;
}

bool is_loop_or_branch(std::string_view op) {
  if (op.starts_with("Stateless")) op.remove_prefix(std::string_view{"Stateless"}.size());
  return op == "While" || op == "If" || op == "Case";
}

/// Copies the body of each call into one list of nodes. A call stays, as a `NoOp` that waits for
/// its body, and those who used its results are connected to where the results are made.
class call_opener {
 public:
  explicit call_opener(source const& graph) : _graph{graph} {
    for (auto const& [name, body] : graph.functions) _budget += budget_per_node * body.nodes.size();
    add_body({.body = &graph.main});
    for (std::size_t at = 0; at < nodes.size(); ++at) open(at);
    for (auto& each : nodes) {
      for (auto& input : each.inputs) input = maker_of(input);
    }
  }

  /// Counts what had to be assumed about the nodes that are kept.
  void count_problems(std::span<std::size_t const> kept, model::problem_counts& problems) const {
    std::set<std::size_t> control_flow;
    for (auto const at : kept) {
      if (nodes[at].op == "LoopCond") control_flow.insert(at);
      control_flow.insert(_scopes[_scope_of[at]].control_flow);
      if (_unopened.contains(at)) problems.add(model::problem::unopened_function);
    }
    control_flow.erase(none);
    problems.add(model::problem::control_flow_once, std::ssize(control_flow));
  }

  std::vector<node> nodes;
  /// An input that names nothing has `none` as its node, and an index into this as its port.
  /// It is an error only if the run needs it.
  std::vector<std::string> missing;

 private:
  /// One copy of a function's body.
  struct scope {
    function const* body = nullptr;
    std::size_t call = none;
    std::size_t control_flow = none;  ///< The innermost loop or branch around it.
    std::size_t first_node = 0;
    std::vector<edge> arguments{};
    std::vector<edge> controls{};
  };

  name_index const& index_of(function const& body) {
    auto const [entry, is_new] = _indexes.try_emplace(&body);
    auto& index = entry->second;
    if (!is_new) return index;
    index.reserve(body.nodes.size() + body.arguments.size());
    for (auto const& each : body.nodes) {
      if (!index.try_emplace(each.name, index.size()).second) {
        throw damaged_input{fmt::format("damaged: two nodes are named '{}'", each.name)};
      }
    }
    for (auto at = body.nodes.size(); auto const name : body.arguments) {
      index.try_emplace(name, at++);
    }
    return index;
  }

  std::int64_t first_port(source_node const& maker, std::string_view group) const {
    if (auto const called = _graph.functions.find(maker.op); called != _graph.functions.end()) {
      auto const& names = called->second.result_names;
      return std::ranges::find(names, group) - names.begin();
    }
    if (!maker.definition) return usual_first_port(group);
    std::int64_t port = 0;
    for (auto const& each : maker.definition->outputs) {
      if (each.name == group) break;
      port = plus(port, maker.size_of(each));
    }
    return port;
  }

  edge note_missing(std::string_view what) {
    missing.emplace_back(what);
    return {none, std::ssize(missing) - 1};
  }

  edge resolve(scope const& in, std::string_view text) {
    auto const& index = index_of(*in.body);
    auto const found = index.find(node_name_in(text));
    if (found == index.end()) return note_missing(text);
    bool const is_control = text.starts_with('^');
    if (found->second >= in.body->nodes.size()) {
      auto const argument = found->second - in.body->nodes.size();
      if (argument >= in.arguments.size()) return note_missing(text);
      auto given = in.arguments[argument];
      if (is_control && given.node != none) given.port = control_port;
      return given;
    }
    auto const maker = in.first_node + found->second;
    if (is_control) return {maker, control_port};
    auto const colon = text.find(':');
    if (colon == std::string_view::npos) return {maker, 0};
    auto const rest = text.substr(colon + 1);
    if (auto const port = parse_port(rest)) return {maker, *port};
    auto const group = rest.substr(0, rest.find(':'));
    auto const offset = group == rest ? 0 : parse_port(rest.substr(group.size() + 1));
    if (!offset || in.call == none) return note_missing(text);
    return {maker, first_port(in.body->nodes[found->second], group) + *offset};
  }

  void spend(std::size_t amount) {
    _spent += amount;
    if (_spent > _budget) model::limits::inlined_calls.refuse();
  }

  void add_body(scope added) {
    index_of(*added.body);  // Refuses a name that is used twice.
    added.first_node = nodes.size();
    bool const is_main = added.call == none;
    auto const prefix = is_main ? "" : nodes[added.call].name + '/';
    auto const device = is_main ? "" : nodes[added.call].device;
    for (auto const& each : added.body->nodes) {
      if (!is_main) {
        spend(1 + each.inputs.size() + each.attributes.size() + added.controls.size() +
              (prefix.size() + each.name.size()) / 64);
      }
      node copy{.name = prefix + std::string{each.name},
                .op = each.op,
                .device = each.device.empty() ? device : each.device,
                .source = &each};
      for (auto const text : each.inputs) copy.inputs.push_back(resolve(added, text));
      copy.inputs.insert(copy.inputs.end(), added.controls.begin(), added.controls.end());
      auto const controls = std::ranges::stable_partition(
          copy.inputs, [](edge input) { return input.port != control_port; });
      copy.data_inputs = copy.inputs.size() - controls.size();
      nodes.push_back(std::move(copy));
      _scope_of.push_back(_scopes.size());
    }
    _scopes.push_back(std::move(added));
  }

  /// The functions that a node may run; none if it is no call.
  std::vector<std::string_view> callees(source_node const& call) const {
    if (_graph.functions.contains(call.op)) return {call.op};
    if (call.op.ends_with("PartitionedCall")) return {call.text("f")};
    if (!is_loop_or_branch(call.op)) return {};
    if (call.op.ends_with("While")) return {call.text("body")};
    if (call.op.ends_with("If")) return {call.text("then_branch"), call.text("else_branch")};
    auto const* const branches = call.find("branches");
    return branches ? branches->texts : std::vector<std::string_view>{};
  }

  bool can_enter(function const* body, std::size_t call) const {
    for (std::size_t depth = 0; call != none; ++depth) {
      auto const& around = _scopes[_scope_of[call]];
      if (around.body == body || depth == max_call_depth) return false;
      call = around.call;
    }
    return true;
  }

  void open(std::size_t at) {
    auto const names = callees(*nodes[at].source);
    if (names.empty()) return;
    function const* body = nullptr;
    for (auto const name : names) {
      auto const found = _graph.functions.find(name);
      if (found == _graph.functions.end()) continue;
      if (!body || found->second.nodes.size() > body->nodes.size()) body = &found->second;
    }
    if (!body || !can_enter(body, at)) {
      _unopened.insert(at);
      return;
    }
    spend(body->results.size() + body->effects.size());
    auto const op = nodes[at].op;
    auto arguments = nodes[at].data();
    auto controls = std::span{nodes[at].inputs}.subspan(arguments.size());
    scope inner{.body = body,
                .call = at,
                .control_flow = is_loop_or_branch(op) ? at : _scopes[_scope_of[at]].control_flow,
                .controls = {controls.begin(), controls.end()}};
    if (is_loop_or_branch(op) && !op.ends_with("While") && !arguments.empty()) {
      auto const choice = arguments.front();
      inner.controls.push_back(choice.node == none ? choice : edge{choice.node, control_port});
      arguments = arguments.subspan(1);
    }
    inner.arguments.assign(arguments.begin(), arguments.end());
    add_body(std::move(inner));
    connect_results(at, _scopes.back());
  }

  void connect_results(std::size_t call, scope const& inner) {
    auto& results = _results[call];
    for (auto const text : inner.body->results) results.push_back(resolve(inner, text));
    auto awaited = results;
    for (auto const name : inner.body->effects) awaited.push_back(resolve(inner, name));
    for (auto& each : awaited) each.port = each.node == none ? each.port : control_port;
    awaited.insert(awaited.end(), inner.controls.begin(), inner.controls.end());
    nodes[call].op = "NoOp";
    nodes[call].inputs = std::move(awaited);
    nodes[call].data_inputs = 0;
  }

  /// Follows an input through the calls that only pass it on.
  edge maker_of(edge input) {
    std::vector<edge*> passed;
    while (input.node != none && input.port != control_port) {
      auto const call = _results.find(input.node);
      if (call == _results.end()) break;
      auto const& name = nodes[input.node].name;
      if (input.port >= std::ssize(call->second)) {
        return note_missing(fmt::format("{}:{}", name, input.port));
      }
      if (passed.size() > _spent) {
        throw input_error{fmt::format("the graph has a cycle through '{}'", name)};
      }
      input = *passed.emplace_back(&call->second[static_cast<std::size_t>(input.port)]);
    }
    for (auto* const each : passed) *each = input;
    return input;
  }

  source const& _graph;
  std::vector<scope> _scopes;
  std::vector<std::size_t> _scope_of;
  std::map<function const*, name_index> _indexes;
  std::unordered_map<std::size_t, std::vector<edge>> _results;
  std::set<std::size_t> _unopened;
  std::size_t _budget = model::limits::inlined_calls.most();
  std::size_t _spent = 0;
};

std::vector<bool> find_needed(call_opener const& opened, std::span<std::string_view const> fetches,
                              std::span<std::string_view const> extras) {
  auto const& nodes = opened.nodes;
  name_index by_name{nodes.size()};
  for (std::size_t at = 0; at < nodes.size(); ++at) by_name.try_emplace(nodes[at].name, at);
  std::vector<std::size_t> waiting;
  for (auto const fetch : fetches) {
    auto const found = by_name.find(node_name_in(fetch));
    if (found == by_name.end()) {
      throw input_error{fmt::format("the graph has no node '{}' to run", fetch)};
    }
    waiting.push_back(found->second);
  }
  for (auto const name : extras) {
    if (auto const found = by_name.find(name); found != by_name.end()) {
      waiting.push_back(found->second);
    }
  }
  std::vector<bool> needed(nodes.size());
  while (!waiting.empty()) {
    auto const at = waiting.back();
    waiting.pop_back();
    if (needed[at]) continue;
    needed[at] = true;
    for (auto const input : nodes[at].inputs) {
      if (input.node == none) {
        throw input_error{fmt::format("node '{}' has an input '{}' that is missing from the graph",
                                      nodes[at].name,
                                      opened.missing[static_cast<std::size_t>(input.port)])};
      }
      waiting.push_back(input.node);
    }
  }
  return needed;
}

/// Walking back from any node that never gets its inputs ends up going round a cycle.
[[noreturn]] void fail_cycle(std::vector<node> const& nodes, std::size_t at,
                             std::vector<std::size_t> const& awaited) {
  for (std::vector<bool> seen(nodes.size()); !seen[at];) {
    seen[at] = true;
    at = std::ranges::find_if(nodes[at].inputs, [&](edge input) {
           return awaited[input.node] > 0;
         })->node;
  }
  throw input_error{fmt::format("the graph has a cycle through '{}'", nodes[at].name)};
}

std::vector<std::size_t> inputs_first(std::vector<node> const& nodes,
                                      std::vector<bool> const& needed) {
  std::vector<std::size_t> order;
  std::vector<std::size_t> awaited(nodes.size());
  std::vector<std::vector<std::size_t>> users(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!needed[at]) continue;
    bool const takes_any = nodes[at].is_merge() && nodes[at].data_inputs > 0;
    auto const inputs = takes_any ? nodes[at].data() : std::span{nodes[at].inputs};
    for (auto const input : inputs) users[input.node].push_back(at);
    awaited[at] = takes_any ? 1 : inputs.size();
    if (inputs.empty()) order.push_back(at);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (auto const user : users[order[next]]) {
      if (awaited[user] == 0) continue;
      if (--awaited[user] == 0) order.push_back(user);
    }
  }
  auto const stuck = std::ranges::find_if(awaited, [](std::size_t count) { return count > 0; });
  if (stuck != awaited.end()) {
    fail_cycle(nodes, static_cast<std::size_t>(stuck - awaited.begin()), awaited);
  }
  return order;
}

}  // namespace

std::string_view node_name_in(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

std::vector<node> flatten(source const& graph, std::span<std::string_view const> fetches,
                          std::span<std::string_view const> extras,
                          model::problem_counts& problems) {
  call_opener opened{graph};
  auto const order = inputs_first(opened.nodes, find_needed(opened, fetches, extras));
  opened.count_problems(order, problems);
  std::vector<std::size_t> new_index(opened.nodes.size());
  for (std::size_t at = 0; at < order.size(); ++at) new_index[order[at]] = at;
  std::vector<node> kept;
  kept.reserve(order.size());
  for (auto const at : order) {
    for (auto& input : kept.emplace_back(std::move(opened.nodes[at])).inputs) {
      input.node = new_index[input.node];
    }
  }
  return kept;
}

}  // namespace memprof::graph
