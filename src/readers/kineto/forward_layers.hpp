#pragma once

#include "model/interning.hpp"
#include "readers/span_sweep.hpp"

namespace memprof::readers::kineto {

/// Finds the modules that a backward node works for: those around the operator with its number.
class forward_layers {
 public:
  forward_layers(model::string_table& strings, model::column_store& store)
      : _strings{strings}, _store{store}, _operators{store} {}

  void add_module(std::uint32_t thread, std::int64_t begin, std::int64_t end,
                  model::string_id name);
  void add_operator(std::uint32_t thread, std::int64_t begin, std::int64_t number) {
    _operators.append_unset() = {number, begin, thread, {}};
  }

  /// Call it after the last `add`.
  void find_layers();
  /// Their names, outermost first and joined by `/`.
  model::string_id layer_of(std::int64_t number, std::int64_t node_begin) const;
  bool has_modules() const { return !_modules.empty(); }

 private:
  struct numbered_operator {
    std::int64_t number;
    std::int64_t begin;
    std::uint32_t thread;
    model::string_id layer;
  };

  model::string_table& _strings;
  model::column_store& _store;
  std::vector<model::column<labelled_span<model::string_id>>> _modules;  ///< By thread.
  model::column<numbered_operator> _operators;
};

}  // namespace memprof::readers::kineto
