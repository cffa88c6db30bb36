#pragma once

#include "model/symbols.hpp"

#include <unordered_map>

namespace memprof::replay {

/// A profiler trace numbers each module, so 32 equal layers would make 32 stacks. This gives those
/// of one class under the same calls one name, like `nn.Module: Block (x32)`.
class repeated_modules {
 public:
  explicit repeated_modules(model::symbols const& names);

  /// Its name may have an id beyond those of the trace, which `name` knows.
  model::frame innermost(model::stack_id stack) const;
  std::string_view name(model::string_id id) const {
    return _folded[model::string_id{static_cast<std::uint32_t>(id) - _names->strings.size()}];
  }

 private:
  model::symbols const* _names;
  model::string_table _folded;
  std::unordered_map<model::stack_id, model::string_id> _by_stack;
};

}  // namespace memprof::replay
