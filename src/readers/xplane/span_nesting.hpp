#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "readers/xplane/event_graph.hpp"
#include "readers/xplane/row_writer.hpp"

namespace memprof::readers::xplane {

/// Follows how spans nest, and so gives rows their thread, time, site and node. Each piece goes
/// through the four stages in turn. It nests by itself, except for its outermost events.
class span_nesting {
 public:
  /// What a span inherits from those around it.
  struct surroundings {
    model::frame_id frame{};
    model::frame_id function{};
    model::frame_id runtime_span{};  ///< The innermost that is not a Python call.
    node_id node = no_node;
  };

  struct part {
    struct open_span {
      std::int64_t begin;
      std::int64_t end;
      std::size_t event;
      std::size_t link;  ///< How many events before it have links.
    };
    /// From an event on, the outermost ones are inside this one of `_carried`.
    struct outer_change {
      std::size_t event;
      std::size_t carried;
    };

    model::column<std::uint32_t> depths;  ///< How many of the piece's spans are around each event.
    model::column<open_span> left_open;
    std::size_t deepest = 0;
    std::int64_t earliest = 0;
    std::int64_t latest = 0;
    std::vector<outer_change> outer;
    event_graph::places node_counts;
    event_graph::places node_room;
    bool has_functions = false;
    bool has_new_names = false;
  };

  span_nesting(model::trace& target, model::column_store& store, shared_trace& shared);

  /// On any thread.
  static void survey(line_piece const& piece, part& spans);
  /// In file order.
  void make_room(std::span<row_writer::pool_part const> pools);
  /// One line after another, each in order.
  void join(line_piece const& piece, part& spans);
  /// On any thread, with the lock to fill.
  void fill(line_piece const& piece, std::span<row_place const> rows, part& spans);
  /// In the order of `join`, with the lock to change.
  void add_names(line_piece const& piece, std::span<row_place const> rows, part const& spans);

  event_graph& graph() { return _graph; }
  /// For each row of a pool, the nearest node around it.
  std::span<node_id const> nodes(std::size_t pool) const { return _nodes[pool]; }

 private:
  /// A span that was open at the end of a piece. The first stands for none.
  struct carried_span {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    surroundings inherited{};
    std::size_t outer = 0;
    model::stack_id stack{};  ///< Set when first needed, by any thread.
  };
  class walk;

  void find_outer_spans(line_piece const& piece, part& spans);
  model::stack_id stack_of_carried(std::size_t index, auto& id_of);
  model::site_id site_of(row_place const& place, walk& at, auto& id_of);
  model::string_id name_of(model::frame_id frame) const { return _trace.names.frames[frame].name; }

  model::trace& _trace;
  model::column_store& _store;
  shared_trace& _shared;
  model::string_id _null_text;
  std::vector<model::column<node_id>> _nodes;
  event_graph _graph{_store};
  model::column<carried_span> _carried{_store};
  alignas(64) std::size_t _innermost = 0;  ///< Of `_carried`.
  std::uint32_t _line = 0;
};

}  // namespace memprof::readers::xplane
