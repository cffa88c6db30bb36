#pragma once

#include <exception>
#include <functional>
#include <string_view>
#include <unordered_map>

#include "graph/flatten.hpp"

namespace memprof::graph {

/// A rule lacks what it needs, or finds that the operands do not fit the operator.
struct cannot_tell : std::exception {};

inline void require(bool condition) {
  if (!condition) throw cannot_tell{};
}

/// The position of an axis, which counts from the end if it is negative.
/// @throws cannot_tell
inline std::size_t axis_index(std::int64_t axis, std::size_t rank) {
  auto const size = static_cast<std::int64_t>(rank);
  require(axis >= -size && axis < size);
  return static_cast<std::size_t>(axis < 0 ? axis + size : axis);
}

/// @throws cannot_tell
inline std::int64_t item(integers const& list, std::int64_t at) {
  return list[axis_index(at, list.size())];
}

/// What a rule for shapes or costs sees of one node. Every accessor may throw `cannot_tell`,
/// so a rule reads as if all were known and well formed.
class operands {
 public:
  operands(std::span<node const> nodes, node const& one) : _nodes{nodes}, _node{one} {}

  source_node const& attributes() const { return *_node.source; }
  std::string_view op() const { return _node.op; }
  std::size_t size() const { return _node.data_inputs; }

  /// Null if the input comes round a loop and has no shape yet.
  tensor const* find(std::size_t input) const {
    require(input < size());
    auto const [maker, port] = _node.inputs[input];
    auto const& made = _nodes[maker].outputs;
    return port < std::ssize(made) ? &made[static_cast<std::size_t>(port)] : nullptr;
  }

  tensor const& operator[](std::size_t input) const {
    auto const* const found = find(input);
    if (!found) throw cannot_tell{};
    return *found;
  }

  integers const& shape(std::size_t input) const {
    auto const& known = (*this)[input].shape;
    require(known.has_value());
    return *known;
  }

  /// The elements, each of which may be unknown.
  integers values(std::size_t input) const {
    if (auto const& known = (*this)[input].values) return *known;
    auto const count = product(shape(input));
    require(count != unknown && count <= max_followed_elements);
    integers blanks(static_cast<std::size_t>(count), unknown);
    return blanks;
  }

  std::int64_t scalar(std::size_t input) const { return item(values(input), 0); }

  /// The output of a node whose shapes are settled.
  tensor const& result() const {
    require(!_node.outputs.empty());
    return _node.outputs.front();
  }

  bool channels_come_first() const { return attributes().text("data_format").starts_with("NC"); }

 private:
  std::span<node const> _nodes;
  node const& _node;
};

/// Rules by the operators that they are for.
template <typename Result>
class rule_table {
 public:
  using rule = std::function<Result(operands const&)>;

  /// `ops` is a literal, with a space between names.
  void add(std::string_view ops, rule const& added) {
    while (!ops.empty()) {
      auto const name = ops.substr(0, ops.find(' '));
      _rules[name] = added;
      ops.remove_prefix(std::min(name.size() + 1, ops.size()));
    }
  }

  rule const* find(std::string_view op) const {
    auto const found = _rules.find(op);
    return found == _rules.end() ? nullptr : &found->second;
  }

 private:
  std::unordered_map<std::string_view, rule> _rules;
};

}  // namespace memprof::graph
