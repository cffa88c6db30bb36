#include "readers/xplane/trace_builder.hpp"

#include <algorithm>

#include "memprof/errors.hpp"
#include "model/limits.hpp"
#include "model/parallel.hpp"

namespace memprof::readers::xplane {

void trace_builder::survey(piece& next) const {
  row_writer::survey(next.line, next.rows);
  if (_nests == nests::at_once) span_nesting::survey(next.line, next.spans);
}

void trace_builder::make_room(piece& next) {
  _rows.make_room(next.line, next.rows, _nests == nests::afterwards || next.line.line > 0);
  _spans.make_room(next.rows.pools);
  if (_nests == nests::at_once) _spans.join(next.line, next.spans);
}

void trace_builder::fill(piece& next) {
  auto const beside_others = _shared.lock_to_fill();
  _rows.fill(next.line, next.rows);
  if (_nests == nests::at_once) _spans.fill(next.line, next.rows.places, next.spans);
}

void trace_builder::add_names(piece& next) {
  if (!next.rows.unnamed.empty() || next.spans.has_new_names) {
    auto const alone = _shared.lock_to_change();
    _rows.add_names(next.line, next.rows);
    _spans.add_names(next.line, next.rows.places, next.spans);
  }
  if (_nests == nests::at_once) note_thread(next.line, !next.rows.places.empty());
}

void trace_builder::nest(line_piece const& next, std::span<row_place const> rows) {
  span_nesting::survey(next, _nested);
  _spans.join(next, _nested);
  _spans.fill(next, rows, _nested);
  _spans.add_names(next, rows, _nested);
  note_thread(next, !rows.empty());
}

void trace_builder::note_thread(line_piece const& next, bool has_memory) {
  auto const line = next.line;
  _trace.threads.resize(line + 1);
  _timestamps_ns.resize(line + 1);
  _has_memory.resize(line + 1);
  if (next.name) {
    auto const alone = _shared.lock_to_change();
    _trace.threads[line].name = _trace.names.strings.intern(*next.name);
  }
  if (next.timestamp_ns) _timestamps_ns[line] = *next.timestamp_ns;
  if (has_memory) _has_memory[line] = true;
}

void trace_builder::set_clocks() {
  // Lines may start at an epoch time, which picoseconds cannot hold, so the earliest is the base.
  std::optional<std::int64_t> base;
  for (std::size_t line = 0; line < _timestamps_ns.size(); ++line) {
    if (_has_memory[line]) base = std::min(base.value_or(INT64_MAX), _timestamps_ns[line]);
  }
  _trace.base_ns = base.value_or(0);
  constexpr auto limit_ns = half_limit / 1000;
  if (_trace.base_ns < INT64_MIN / 2 || _trace.base_ns > INT64_MAX / 2) {
    throw damaged_input{"damaged: a thread's start time is impossible"};
  }
  for (std::size_t line = 0; line < _timestamps_ns.size(); ++line) {
    auto const start =
        std::clamp(_timestamps_ns[line], _trace.base_ns - limit_ns, _trace.base_ns + limit_ns);
    if (_has_memory[line] && start != _timestamps_ns[line]) {
      model::limits::thread_duration.refuse();
    }
    _trace.threads[line].origin = (start - _trace.base_ns) * 1000;
  }
}

void trace_builder::set_times_and_steps(model::event_table& table, std::span<node_id const> nodes,
                                        std::span<std::uint32_t const> steps) const {
  auto const step_of = [&](node_id node) {
    return node == no_node ? inheritance::no_step : steps[node];
  };
  bool const has_steps = !_trace.spans.empty() && std::ranges::any_of(nodes, [&](node_id node) {
    return step_of(node) != inheritance::no_step;
  });
  auto& numbers = table.step.storage();
  auto const stated = numbers.size();
  if (has_steps) numbers.resize(table.rows());
  auto const set_slice = [&](std::size_t begin, std::size_t end) {
    for (auto row = begin; row < end; ++row)
      table.time[row] += _trace.threads[table.thread[row]].origin;
    for (auto row = begin; has_steps && row < end; ++row) {
      if (auto const step = step_of(nodes[row]); step != inheritance::no_step) {
        numbers[row] = step;
      } else if (row >= stated) {
        numbers[row] = model::no_step;
      }
    }
  };
  model::for_each_slice(table.rows(), set_slice, model::huge_page / sizeof(std::int64_t));
}

/// With several devices, JAX allocates on worker threads, away from the function's own span.
void trace_builder::set_functions(model::event_table& table, std::span<node_id const> nodes,
                                  std::span<model::string_id const> functions) {
  for (std::size_t row = 0; !functions.empty() && row < table.rows(); ++row) {
    if (nodes[row] == no_node || functions[nodes[row]] == model::string_id::empty) continue;
    auto site = _trace.names.sites[table.site[row]];
    if (site.op != model::string_id::empty || is_jitted_function(_trace.names.strings[site.scope]))
      continue;
    site.scope = functions[nodes[row]];
    table.site[row] = _trace.names.sites.intern(site);
  }
}

void trace_builder::finish(bool number_steps) && {
  set_clocks();
  auto inherited = std::move(_spans.graph()).resolve(_trace.threads, number_steps);
  _trace.spans = std::move(inherited.step_roots);
  for (std::size_t index = 0; index < _trace.pools.size(); ++index) {
    auto& table = _trace.pools[index].allocated;
    set_times_and_steps(table, _spans.nodes(index), inherited.steps);
    set_functions(table, _spans.nodes(index), inherited.functions);
  }
  std::ranges::sort(_trace.pools, {}, &model::pool::name);
}

}  // namespace memprof::readers::xplane
