#pragma once

#include "graph/shape_rules.hpp"

namespace memprof::graph {

/// An `Einsum` node's equation, matched with the shapes of its inputs.
struct einsum {
  static constexpr char ellipsis = '.';

  std::map<char, std::int64_t> sizes;  ///< By label.
  std::vector<integers> ellipses;      ///< What `...` stands for in each input that has it.
  std::string result;                  ///< Its labels.
};

/// @throws cannot_tell
inline einsum parse_einsum(operands const& in) {
  auto const equation = in.attributes().text("equation");
  require(equation.size() <= 3 * max_rank);
  std::vector<std::string> terms(1);
  for (char const c : equation) {
    if (c == ',' || c == '>') {
      terms.emplace_back();
    } else if (c != '-' && c != ' ' && (c != einsum::ellipsis || !terms.back().ends_with(c))) {
      terms.back() += c;
    }
  }
  require(terms.size() == in.size() + 1);
  einsum sum{.sizes = {}, .ellipses = {}, .result = terms.back()};
  for (std::size_t input = 0; input < in.size(); ++input) {
    auto const& shape = in.shape(input);
    require(shape.size() + 1 >= terms[input].size());
    for (std::size_t axis = 0; char const label : terms[input]) {
      if (label == einsum::ellipsis) {
        auto const end = axis + shape.size() + 1 - terms[input].size();
        sum.ellipses.push_back(part(shape, axis, end));
        axis = end;
      } else {
        auto& size = sum.sizes.try_emplace(label, unknown).first->second;
        size = std::max(size, item(shape, static_cast<std::int64_t>(axis++)));
      }
    }
  }
  return sum;
}

}  // namespace memprof::graph
