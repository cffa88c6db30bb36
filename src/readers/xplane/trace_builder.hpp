#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "model/trace.hpp"
#include "readers/xplane/event_graph.hpp"
#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

/// Takes decoded pieces in file order, follows how spans nest, and fills a trace's pools.
class trace_builder {
 public:
  trace_builder(model::trace& target, std::size_t lines, model::column_store& store);

  void append(line_piece const& piece);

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

  open_span enter(host_event const& event, link_details const* links);
  void add_memory_event(host_event const& event, memory_details const& details,
                        open_span const& around);
  model::site site_of(model::string_id op, host_event const& event, open_span const& around);
  model::stack_id current_stack();
  std::size_t pool_of(memory_details const& details);
  model::string_id intern(text const& value);
  model::string_id type_name(std::optional<std::int64_t> type);
  model::string_id name_of(model::frame_id frame) const { return _trace.names.frames[frame].name; }
  void set_clocks();

  model::trace& _trace;
  model::column_store& _store;
  model::string_id _null_text;
  std::uint32_t _line = 0;
  std::int64_t _position = 0;
  std::vector<open_span> _open;
  event_graph _graph{_store};
  std::vector<std::int64_t> _timestamps_ns;
  std::vector<bool> _has_memory;
  std::unordered_map<model::string_id, std::size_t> _pool_by_name;
  std::vector<model::column<node_id>> _nodes;  ///< For each pool and row, the nearest node around.
  id_map<model::string_id> _type_names;
};

}  // namespace memprof::readers::xplane
