#pragma once

#include <optional>
#include <vector>

#include "model/symbols.hpp"

namespace memprof::readers::snapshot {

/// Makes a site of each stack. A snapshot names no operators, but its C++ frames give them away,
/// which matters in the backward pass, where there is no Python frame.
class site_finder {
 public:
  explicit site_finder(model::symbols& names) : _names{names} {}

  [[gnu::always_inline]] model::site_id operator()(model::stack_id stack) {
    auto const index = static_cast<std::size_t>(stack);
    if (index < _sites.size() && _sites[index] != 0) return _sites[index];
    return stack == model::stack_id::empty ? 0 : find(stack);
  }

 private:
  model::site_id find(model::stack_id stack);
  model::string_id operator_of(model::frame_id frame);

  model::symbols& _names;
  std::vector<model::site_id> _sites;                       ///< By stack.
  std::vector<std::optional<model::string_id>> _operators;  ///< By frame.
};

}  // namespace memprof::readers::snapshot
