#pragma once

#include <unordered_map>
#include <vector>

#include "model/trace.hpp"
#include "readers/enclosing_spans.hpp"
#include "readers/kineto/forward_layers.hpp"
#include "readers/kineto/records.hpp"

namespace memprof::readers::kineto {

/// A memory event names no operator. It belongs to the spans around it on its own thread, and to
/// the step around it on any thread, because the backward pass has a thread of its own.
class attribution {
 public:
  attribution(model::trace& trace, model::column_store& store)
      : _trace{trace},
        _store{store},
        _steps{store},
        _layers{trace.names.strings, store},
        _nodes{store} {}

  void add(span_record const& span, std::uint32_t thread);

  /// Sets the site, the shape and the step of each row, whose time is still in nanoseconds.
  void assign(model::event_table& table, std::span<std::size_t const> by_time);

 private:
  struct span_type {
    model::frame_id frame{};
    span_kind kind = span_kind::op;
    bool records_graph = false;
    model::stack_id call_stack{};
    model::string_id input_sizes{};  ///< A spelling.
    std::uint32_t node = 0;          ///< Of a backward node: its place in `_nodes`, from 1.
  };

  /// What the spans around an event say of it.
  struct surroundings {
    model::site site{};
    model::string_id input_sizes{};  ///< Of the innermost operator that takes a tensor.
    model::string_id layer{};
    bool in_node = false;
  };

  struct backward_node {
    std::int64_t number;
    std::int64_t begin;
  };

  struct in_step {
    std::int64_t number = model::no_step;
  };

  model::frame_id frame_of(std::string_view name, span_kind kind);
  model::stack_id stack_of(std::string_view call_stack);
  surroundings enter(surroundings outer, span_type const& span);
  std::uint32_t note_sequence(span_record const& span, std::uint32_t thread);
  model::tensor_id tensor_of(model::string_id input_sizes, model::string_id layer);

  model::trace& _trace;
  model::column_store& _store;
  model::string_table _spellings;
  /// By spelling: as the name of a span, as the name of a Python call, and as a call stack.
  std::vector<model::frame_id> _span_frames;
  std::vector<model::frame_id> _python_frames;
  std::unordered_map<model::string_id, model::stack_id> _call_stacks;
  std::unordered_map<model::string_id, model::string_id> _shapes;
  std::vector<enclosing_spans<span_type, surroundings>> _threads;
  enclosing_spans<std::int64_t, in_step> _steps;
  forward_layers _layers;
  model::column<backward_node> _nodes;
};

}  // namespace memprof::readers::kineto
