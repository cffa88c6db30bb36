#pragma once

#include "graph/operands.hpp"

namespace memprof::graph {

/// A rule gives a type only where the usual attributes do not.
using outputs = std::vector<tensor>;
using shape_rules = rule_table<outputs>;

/// Operators that make, pass on or rearrange tensors.
void add_array_rules(shape_rules& rules);
/// Arithmetic, reductions and the layers of neural networks.
void add_math_rules(shape_rules& rules);

inline outputs shaped(integers shape) { return {tensor{.shape = std::move(shape)}}; }

inline outputs like(tensor const& other) { return {tensor{.shape = other.shape}}; }

inline tensor vector_of(integers values) {
  return {.shape = integers{std::ssize(values)}, .values = std::move(values)};
}

/// The items of `list` from `begin` up to `end`.
inline integers part(integers const& list, std::size_t begin, std::size_t end = SIZE_MAX) {
  end = std::min(end, list.size());
  require(begin <= end);
  auto const kept = std::span{list}.subspan(begin, end - begin);
  return {kept.begin(), kept.end()};
}

inline integers joined(integers first, integers const& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace memprof::graph
