#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/trace.hpp"
#include "readers/xplane/event_graph.hpp"
#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

/// Where a memory event is stored.
struct row_place {
  static constexpr std::uint32_t skipped = UINT32_MAX;

  std::size_t row = 0;
  std::uint32_t pool = skipped;
  model::string_id op{};
};

/// Takes decoded pieces, follows how spans nest, and fills a trace's pools.
class trace_builder {
 public:
  trace_builder(model::trace& target, model::column_store& store);

  /// Stores what the memory events say of themselves. Takes pieces in file order.
  /// The result is valid until the next call.
  std::span<row_place const> add_rows(line_piece const& piece);

  /// Gives those rows their thread, time and site. Takes one line after another, each in order.
  void nest(line_piece const& piece, std::span<row_place const> rows);

  /// Does what needs the whole plane: absolute times, step ids, and sites on other threads.
  void finish(bool number_steps) &&;

 private:
  /// A span that encloses the current event, with what it inherits from those around it.
  struct open_span {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    model::frame_id frame{};
    model::frame_id function{};
    model::frame_id runtime_span{};  ///< The innermost that is not a Python call.
    node_id node = no_node;
    model::stack_id stack{};  ///< Interned when first needed.
  };

  /// Leaves the spans that have ended, and opens one for the event.
  void enter(host_event const& event, link_details const* links);
  void add_row(host_event const& event, memory_details const& details, row_place& place);
  void place_row(row_place const& place, host_event const& event);
  model::string_id scope_of(open_span const& around) const;
  /// Of the outermost `depth` open spans.
  model::stack_id stack_of(std::size_t depth);
  std::size_t pool_of(memory_details const& details);
  model::string_id intern(text const& value);
  model::string_id type_name(std::int64_t type);
  model::string_id name_of(model::frame_id frame) const { return _trace.names.frames[frame].name; }
  void set_clocks();

  model::trace& _trace;
  model::column_store& _store;
  model::string_id _null_text;
  std::uint32_t _line = 0;
  std::int64_t _position = 0;
  model::column<row_place> _added;
  model::column<open_span> _open;
  event_graph _graph{_store};
  std::vector<std::int64_t> _timestamps_ns;
  std::vector<bool> _has_memory;
  id_map<std::uint32_t> _pool_by_name;         ///< Its index plus 1.
  std::vector<model::column<node_id>> _nodes;  ///< For each pool and row, the nearest node around.
  id_map<model::string_id> _type_names;
};

}  // namespace memprof::readers::xplane
