#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "model/trace.hpp"
#include "readers/kineto/forward_layers.hpp"
#include "readers/kineto/records.hpp"
#include "readers/shared_trace.hpp"
#include "readers/span_sweep.hpp"

namespace memprof::readers::kineto {

/// What a span means for the events inside it.
struct span_type {
  model::frame_id frame{};
  span_kind kind = span_kind::op;
  bool records_graph = false;
  model::stack_id call_stack{};
  model::string_id input_sizes{};  ///< A spelling.
  std::uint32_t node = 0;          ///< Of a backward node: its number here, from 1.
};

/// Each thread's spans, and the steps. The text of a name is taken apart only once.
class span_index {
 public:
  span_index(model::trace& trace, model::column_store& store)
      : _trace{trace},
        _store{store},
        _steps{store},
        _layers{trace.names.strings, store},
        _nodes{store} {}

  /// Gives the spans their spellings, as far as those are known. Any thread may call it.
  void look_up_texts(records& found);
  /// Gives them the rest.
  void add_texts(records& found);
  void add(std::span<span_record const> spans, std::uint32_t thread, page_fetcher& pages);
  /// After the last `add`, and before all that follows.
  void finish();

  std::span<labelled_span<span_type> const> of_thread(std::uint32_t thread) const {
    return _threads[thread];
  }
  std::span<labelled_span<std::int64_t> const> steps() const { return _steps; }
  std::string_view spelling(model::string_id id) const { return _spellings[id]; }

  model::string_id layer_of(std::uint32_t node) const {
    return _layers.layer_of(_nodes[node - 1].number, _nodes[node - 1].begin);
  }
  /// Whether any span has input sizes, or may have a layer.
  bool tells_of_tensors() const { return _has_input_sizes || _layers.has_modules(); }

 private:
  struct name_meaning {
    model::frame_id frame{};
    model::string_id module{};
    std::int64_t step = 0;
    bool is_known = false;
    bool is_step = false;
    bool ends_step = false;
    bool is_annotation = false;
    bool is_aten = false;
    bool is_node = false;
  };
  struct backward_node {
    std::int64_t number;
    std::int64_t begin;
  };

  name_meaning find_meaning(std::string_view spelling, bool is_python);
  model::stack_id stack_of(model::string_id call_stack);
  void add(span_record const& span, std::uint32_t thread);
  std::uint32_t note_sequence(span_record const& span, std::uint32_t thread,
                              name_meaning const& name);

  shared_trace _shared;
  model::string_table _spellings;
  alignas(64) model::trace& _trace;  ///< Apart, since other threads use only what is above.
  model::column_store& _store;
  /// By spelling: as the name of a span, and as that of a Python call.
  std::array<model::large_vector<name_meaning>, 2> _meanings;
  std::unordered_map<model::string_id, model::stack_id> _call_stacks;
  std::vector<model::column<labelled_span<span_type>>> _threads;
  model::column<labelled_span<std::int64_t>> _steps;
  forward_layers _layers;
  model::column<backward_node> _nodes;
  bool _has_input_sizes = false;
};

}  // namespace memprof::readers::kineto
