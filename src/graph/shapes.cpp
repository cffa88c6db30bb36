#include "graph/shapes.hpp"

#include <fmt/format.h>

#include "graph/shape_rules.hpp"
#include "memprof/errors.hpp"

namespace memprof::graph {
namespace {

/// One attribute can claim any number of outputs, so their total is bounded.
constexpr std::int64_t spare_outputs = 1 << 18;
constexpr std::int64_t outputs_per_node = 8;

shape_rules const& rules() {
  static auto const all = [] {
    shape_rules table;
    add_array_rules(table);
    add_math_rules(table);
    return table;
  }();
  return all;
}

outputs infer(operands const& in) {
  auto const* const rule = rules().find(in.op());
  try {
    return rule ? (*rule)(in) : outputs{};
  } catch (cannot_tell const&) {
    return {};
  }
}

[[noreturn]] void fail_outputs(node const& at) {
  throw damaged_input{fmt::format("damaged: node '{}' claims too many outputs", at.name)};
}

integers defined_types(node const& each) {
  auto const& stated = *each.source;
  integers types;
  for (auto const& group : stated.definition->outputs) {
    auto const count = stated.size_of(group);
    if (std::ssize(types) + count > max_ports) fail_outputs(each);
    if (group.type_list_attribute.empty()) {
      types.insert(types.end(), static_cast<std::size_t>(count),
                   stated.integer(group.type_attribute, group.type));
    } else {
      types = joined(types, stated.list(group.type_list_attribute));
    }
  }
  return types;
}

/// Without a definition, the conventional names of attributes tell the type.
std::int64_t guess_type(operands const& in, std::size_t port) {
  for (auto const* const name : {"Tout", "out_type", "DstT", "dtype", "Tparams", "T", "Tidx"}) {
    auto const types = in.attributes().list(name);
    if (!types.empty()) return types[std::min(port, types.size() - 1)];
  }
  auto const* const first = in.size() > 0 ? in.find(0) : nullptr;
  return first && first->type != 0 ? first->type : types::float32;
}

void complete(std::optional<integers>& inferred, std::optional<integers> const& stated) {
  if (!stated) return;
  if (!inferred || inferred->size() != stated->size()) {
    inferred = stated;
    return;
  }
  for (std::size_t d = 0; d < stated->size(); ++d) {
    if ((*stated)[d] != unknown) (*inferred)[d] = (*stated)[d];
  }
}

void tidy(tensor& made, std::optional<std::int64_t> batch_size) {
  if (made.shape && made.shape->size() > max_rank) made.shape.reset();
  if (made.shape) {
    std::ranges::replace_if(*made.shape, [](std::int64_t size) { return size < 0; }, unknown);
    if (batch_size && !made.shape->empty() && made.shape->front() == unknown) {
      made.shape->front() = bounded(*batch_size);
    }
  }
  if (made.values && (!made.shape || product(*made.shape) != std::ssize(*made.values) ||
                      std::ssize(*made.values) > max_followed_elements)) {
    made.values.reset();
  }
}

outputs outputs_of(std::span<node const> nodes, node const& each, std::size_t ports_used,
                   std::optional<std::int64_t> batch_size) {
  if (each.op == "NoOp") return {};  // An opened call keeps the attributes that it had.
  operands const in{nodes, each};
  auto made = infer(in);
  auto const* const stated = each.source->find("_output_shapes");
  auto const stated_count = stated ? stated->shapes.size() : 0;
  if (each.source->definition) {
    auto const types = defined_types(each);
    made.resize(types.size());
    for (std::size_t port = 0; port < made.size(); ++port) made[port].type = types[port];
  } else {
    bool const has_none = made.empty() && rules().find(each.op) != nullptr && ports_used == 0;
    made.resize(std::max({made.size(), stated_count, ports_used, std::size_t{has_none ? 0U : 1U}}));
  }
  for (std::size_t port = 0; port < made.size(); ++port) {
    if (made[port].type == 0) made[port].type = guess_type(in, port);
    if (stated_count == made.size()) complete(made[port].shape, stated->shapes[port]);
    tidy(made[port], batch_size);
  }
  return made;
}

bool is_unsized(tensor const& each) { return each.element_bytes() > 0 && !each.has_full_shape(); }

/// `follows_a_gap` says that what is unknown here may only be inherited.
void note_gaps(node const& each, bool follows_a_gap, shape_gaps& gaps) {
  bool const has_rule = rules().find(each.op) != nullptr;
  if (!has_rule) ++gaps.unknown_operators;
  auto const unsized = std::ranges::count_if(each.outputs, is_unsized);
  gaps.tensors += unsized;
  if (unsized == 0 || (follows_a_gap && has_rule)) return;
  gaps.origins.try_emplace(each.op, each.name);
  auto const& shape = each.outputs.front().shape;
  bool const is_fed = each.op.starts_with("Placeholder") || each.op.starts_with("IteratorGetNext");
  if (is_fed && shape && !shape->empty() && shape->front() == unknown) gaps.lacks_batch_size = true;
}

}  // namespace

shape_gaps settle_shapes(std::span<node> nodes, std::optional<std::int64_t> batch_size) {
  std::vector<std::size_t> ports_used(nodes.size());
  for (auto const& each : nodes) {
    for (auto const [maker, port] : each.data()) {
      if (port >= max_ports) fail_outputs(nodes[maker]);
      ports_used[maker] = std::max(ports_used[maker], static_cast<std::size_t>(port + 1));
    }
  }
  shape_gaps gaps;
  std::vector<bool> in_doubt(nodes.size());
  auto budget = spare_outputs + outputs_per_node * std::ssize(nodes);
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    auto& each = nodes[at];
    each.outputs = outputs_of(nodes, each, ports_used[at], batch_size);
    if (ports_used[at] > each.outputs.size()) {
      throw input_error{fmt::format("'{}:{}' is used as an input, but that output is missing",
                                    each.name, ports_used[at] - 1)};
    }
    budget -= std::ssize(each.outputs);
    if (budget < 0) fail_outputs(each);
    bool const follows_a_gap =
        std::ranges::any_of(each.data(), [&](edge input) { return in_doubt[input.node]; });
    note_gaps(each, follows_a_gap, gaps);
    in_doubt[at] = follows_a_gap || std::ranges::any_of(each.outputs, is_unsized);
  }
  return gaps;
}

}  // namespace memprof::graph
