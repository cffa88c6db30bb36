#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/interning.hpp"

namespace memprof::model {

/// What a MegEngine dump holds beside its pools, whose addresses are chunk ids.
struct static_plan {
  static constexpr std::string_view arena_pool = "static";
  static constexpr std::string_view weight_pool = "weights";
  /// Operator `n` runs at `n` times this.
  static constexpr std::int64_t ticks = 1000;

  struct node {
    string_id name{};
    string_id type{};
    std::vector<std::uint32_t> inputs;  ///< For each input, the node that produces it.
  };

  std::vector<string_id> operators;        ///< Their names, in execution order.
  std::optional<std::vector<node>> graph;  ///< In file order.
};

}  // namespace memprof::model
