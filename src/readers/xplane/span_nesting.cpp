#include "readers/xplane/span_nesting.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "model/limits.hpp"

namespace memprof::readers::xplane {
namespace {

using model::frame_id;
using model::stack_id;
using model::string_id;
using surroundings = span_nesting::surroundings;

bool is_inside(auto const& inner, auto const& outer) {
  return inner.begin >= outer.begin && inner.end <= outer.end;
}

/// `node` is the event's own, if it has links. In place, since a wide load of fields that were only
/// just stored has to wait for them.
[[gnu::always_inline]] inline void enter(surroundings const& outer, host_event const& event,
                                         std::size_t node, surroundings& own) {
  bool const is_runtime = !event.is_memory() && event.role != event_role::python_call;
  own.frame = event.is_memory() ? outer.frame : event.frame;
  own.function = event.role == event_role::jitted_function ? event.frame : outer.function;
  own.runtime_span = is_runtime ? event.frame : outer.runtime_span;
  own.node = event.has_links ? static_cast<node_id>(node) : outer.node;
}

}  // namespace

/// Goes through a piece's events, with the spans around each.
class span_nesting::walk {
 public:
  struct level {
    surroundings inherited{};
    stack_id stack{};  ///< Found when first needed.
  };

  walk(span_nesting const& owner, part const& spans)
      : _owner{owner}, _spans{spans}, _levels(spans.deepest + 4) {}

  /// Calls `visit(event, outer, own)` on each.
  void over(line_piece const& piece, auto visit) {
    auto node = _spans.node_room.nodes;
    auto* const levels = _levels.data();
    auto const* const events = piece.events.data();
    auto const* const depths = _spans.depths.data();
    auto const& changes = _spans.outer;
    for (auto change = changes.begin(); change != changes.end(); ++change) {
      _carried = change->carried;
      levels[0] = {_owner._carried[_carried].inherited};
      auto const end = change + 1 == changes.end() ? piece.events.size() : change[1].event;
      for (auto i = change->event; i < end; ++i) {
        auto const& event = events[i];
        // An asynchronous event is inside nothing, so it takes the two spare levels.
        auto const depth = _depth = event.is_async ? _spans.deepest + 2 : depths[i];
        enter(levels[depth].inherited, event, node, levels[depth + 1].inherited);
        levels[depth + 1].stack = stack_id::empty;
        node += event.has_links ? 1 : 0;
        visit(event, levels[depth].inherited, levels[depth + 1].inherited);
      }
    }
  }

  surroundings const& own() const { return _levels[_depth + 1].inherited; }
  std::size_t carried() const { return _carried; }
  /// The carried span, and then the piece's own. Empty for an asynchronous event.
  std::span<level> around() {
    return std::span{_levels}.first(_depth > _spans.deepest ? 0 : _depth + 1);
  }

 private:
  span_nesting const& _owner;
  part const& _spans;
  std::vector<level> _levels;
  std::size_t _depth = 0;
  std::size_t _carried = 0;
};

span_nesting::span_nesting(model::trace& target, model::column_store& store, shared_trace& shared)
    : _trace{target},
      _store{store},
      _shared{shared},
      _null_text{target.names.strings.intern("(null)")} {
  _carried.push_back({});
}

void span_nesting::survey(line_piece const& piece, part& spans) {
  spans.depths.resize(piece.events.size());
  auto& open = spans.left_open;
  open.resize(piece.events.size());
  std::size_t depth = 0;
  std::size_t deepest = 0;
  std::size_t links = 0;
  auto earliest = INT64_MAX;
  auto latest = INT64_MIN;
  bool has_functions = false;
  for (std::size_t i = 0; i < piece.events.size(); ++i) {
    auto const& event = piece.events[i];
    if (!event.is_async) {
      while (depth > 0 && !is_inside(event, open[depth - 1])) --depth;
      earliest = std::min(earliest, event.begin);
      latest = std::max(latest, event.end);
      spans.depths[i] = static_cast<std::uint32_t>(depth);
      deepest = std::max(deepest, depth);
      open[depth] = {event.begin, event.end, i, links};
      depth += !event.is_memory() || event.has_links ? 1U : 0U;
    }
    links += event.has_links ? 1 : 0;
    has_functions = has_functions || event.role == event_role::jitted_function;
  }
  open.resize(depth);
  spans.deepest = deepest;
  spans.earliest = earliest;
  spans.latest = latest;
  spans.has_functions = has_functions;
  spans.node_counts = event_graph::count(piece.links);
}

void span_nesting::make_room(std::span<row_writer::pool_part const> pools) {
  for (auto const& each : pools) {
    if (each.pool == _nodes.size()) {
      auto const alone = _shared.lock_to_change();
      _nodes.emplace_back(_store);
    }
    _shared.add_rows(_nodes[each.pool], each.rows);
  }
}

void span_nesting::find_outer_spans(line_piece const& piece, part& spans) {
  spans.outer.assign(1, {0, _innermost});
  host_event const all{spans.earliest, spans.latest};
  for (std::size_t i = 0; i < piece.events.size(); ++i) {
    if (_innermost == 0 || is_inside(all, _carried[_innermost])) return;
    auto const& event = piece.events[i];
    if (event.is_async || spans.depths[i] > 0 || is_inside(event, _carried[_innermost])) continue;
    while (_innermost != 0 && !is_inside(event, _carried[_innermost])) {
      _innermost = _carried[_innermost].outer;
    }
    spans.outer.push_back({i, _innermost});
  }
}

void span_nesting::join(line_piece const& piece, part& spans) {
  if (std::exchange(_line, piece.line) != piece.line) _innermost = 0;
  spans.has_functions =
      spans.has_functions || _carried[_innermost].inherited.function != frame_id::none;
  spans.node_room = _graph.make_room(spans.node_counts, spans.has_functions, _shared);
  find_outer_spans(piece, spans);
  auto next = _shared.add_rows(_carried, spans.left_open.size());
  for (auto const& [begin, end, event, link] : spans.left_open) {
    _carried[next] = {.begin = begin, .end = end, .outer = _innermost};
    enter(_carried[_innermost].inherited, piece.events[event], spans.node_room.nodes + link,
          _carried[next].inherited);
    _innermost = next++;
  }
}

stack_id span_nesting::stack_of_carried(std::size_t index, auto& id_of) {
  // Whichever thread finds an id, it is the same.
  auto const stored = [this](std::size_t at) { return std::atomic_ref{_carried[at].stack}; };
  std::vector<std::size_t> unknown;
  for (; index != 0 && stored(index).load() == stack_id::empty; index = _carried[index].outer) {
    unknown.push_back(index);
  }
  auto stack = stored(index).load();
  for (; !unknown.empty(); unknown.pop_back()) {
    stack = id_of(model::stack_link{_carried[unknown.back()].inherited.frame, stack});
    if (id_of.missed) break;
    stored(unknown.back()).store(stack);
  }
  return stack;
}

inline model::site_id span_nesting::site_of(row_place const& place, walk& at, auto& id_of) {
  model::site site;
  if (auto const levels = at.around(); !levels.empty()) {
    auto known = levels.size() - 1;
    while (known > 0 && levels[known].stack == stack_id::empty) --known;
    if (levels[known].stack == stack_id::empty && at.carried() != 0) {
      levels[0].stack = stack_of_carried(at.carried(), id_of);
    }
    site.stack = levels[known].stack;
    for (auto& each : levels.subspan(known + 1)) {
      each.stack = site.stack = id_of(model::stack_link{each.inherited.frame, site.stack});
    }
  }
  if (place.op != string_id::empty && place.op != _null_text) {
    site.op = place.op;
  } else if (auto const& around = at.own(); around.function != frame_id::none) {
    site.scope = name_of(around.function);
  } else {
    // The Python tracer gives no paths, so the user's frames cannot be told from JAX's own.
    site.scope =
        name_of(around.runtime_span != frame_id::none ? around.runtime_span : around.frame);
  }
  return id_of(site);
}

[[gnu::flatten]] void span_nesting::fill(line_piece const& piece, std::span<row_place const> rows,
                                         part& spans) {
  event_graph::writer nodes{_graph, spans.node_room, spans.has_functions};
  known_names id_of{_trace.names};
  auto const* row = rows.data();
  auto const* links = piece.links.data();
  walk at{*this, spans};
  at.over(piece, [&](host_event const& event, surroundings const& outer, surroundings const& own) {
    if (event.has_links) {
      nodes.add({name_of(event.frame), piece.line, event.begin, event.end}, *links++, outer.node,
                name_of(own.function));
    }
    if (!event.is_memory()) return;
    auto const& place = *row++;
    if (place.pool == row_place::skipped) return;
    if (!in_range(event.begin)) model::limits::thread_duration.refuse();
    auto& table = _trace.pools[place.pool].allocated;
    table.time[place.row] = event.begin;
    if (piece.line > 0) table.thread.storage()[place.row] = piece.line;
    if (!id_of.missed) table.site[place.row] = site_of(place, at, id_of);
    _nodes[place.pool][place.row] = own.node;
    nodes.keep(own.node);
  });
  for (auto const& each : spans.left_open) {
    if (piece.events[each.event].has_links)
      nodes.keep(static_cast<node_id>(spans.node_room.nodes + each.link));
  }
  spans.has_new_names = id_of.missed;
}

void span_nesting::add_names(line_piece const& piece, std::span<row_place const> rows,
                             part const& spans) {
  if (!spans.has_new_names) return;
  any_names id_of{_trace.names};
  auto const* row = rows.data();
  walk at{*this, spans};
  at.over(piece,
          [&](host_event const& event, surroundings const& /*outer*/, surroundings const& /*own*/) {
            if (!event.is_memory()) return;
            if (auto const& place = *row++; place.pool != row_place::skipped) {
              _trace.pools[place.pool].allocated.site[place.row] = site_of(place, at, id_of);
            }
          });
}

}  // namespace memprof::readers::xplane
