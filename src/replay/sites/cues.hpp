#pragma once

#include "model/symbols.hpp"

namespace memprof::replay {

/// What the code behind an event was doing.
enum class work : std::uint8_t {
  other,
  forward,
  backward,
  optimizer,
  aside,  ///< On a thread that runs no model, such as one that loads batches.
};

/// What a stack alone suggests that a block is for. Of two on one stack, the later one counts.
enum class hint : std::uint8_t {
  none,
  constructor,  ///< Of a class whose file also has a `forward`.
  loading,
  parameters,
  optimizer,
  scratch,
  kv_cache,
  communication,
};

/// What a PyTorch site says of its allocations.
struct site_cues {
  std::uint32_t caller = 0;  ///< A hash of the calls that lead to the outermost module.
  work does = work::other;
  hint suggests = hint::none;
  bool has_code : 1 = false;  ///< A Python frame or an operator.
  bool has_python : 1 = false;
  bool in_module : 1 = false;  ///< In a backward pass, that is a recomputation.
  bool in_checkpoint : 1 = false;
  bool names_evaluation : 1 = false;
  bool runs_a_layer : 1 = false;  ///< By its operator, for traces that show no modules.
  bool adds_to_gradient : 1 = false;
};

/// By site.
std::vector<site_cues> find_cues(model::symbols const& names);

}  // namespace memprof::replay
