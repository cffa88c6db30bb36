#include "readers/xplane/trace_builder.hpp"

#include <algorithm>

#include "memprof/errors.hpp"
#include "model/limits.hpp"

namespace memprof::readers::xplane {
namespace {

using model::frame_id;
using model::string_id;

/// For each of two terms of a sum that must stay within the model's limit.
constexpr std::int64_t half_limit = model::magnitude_limit / 2;

constexpr bool in_range(std::int64_t value) { return value > -half_limit && value < half_limit; }

}  // namespace

trace_builder::trace_builder(model::trace& target, model::column_store& store)
    : _trace{target}, _store{store}, _null_text{target.names.strings.intern("(null)")} {}

std::span<row_place const> trace_builder::add_rows(line_piece const& piece) {
  _added.resize(piece.memory.size());
  std::size_t index = 0;
  for (auto const& event : piece.events) {
    if (event.is_memory()) {
      add_row(event, piece.memory[index], _added[index]);
      ++index;
    }
    ++_position;
  }
  return _added;
}

void trace_builder::nest(line_piece const& piece, std::span<row_place const> rows) {
  if (std::exchange(_line, piece.line) != piece.line) _open.resize(0);
  _trace.threads.resize(_line + 1);
  _timestamps_ns.resize(_line + 1);
  _has_memory.resize(_line + 1);
  if (piece.name) _trace.threads[_line].name = _trace.names.strings.intern(*piece.name);
  if (piece.timestamp_ns) _timestamps_ns[_line] = *piece.timestamp_ns;
  if (!rows.empty()) _has_memory[_line] = true;

  auto const* row = rows.data();
  auto const* links = piece.links.data();
  for (auto const& event : piece.events) {
    enter(event, event.has_links ? links++ : nullptr);
    if (event.is_memory()) place_row(*row++, event);
    if (event.is_async || (event.is_memory() && !event.has_links)) _open.resize(_open.size() - 1);
  }
}

inline void trace_builder::enter(host_event const& event, link_details const* links) {
  static constexpr open_span nothing;
  auto depth = _open.size();
  while (!event.is_async && depth > 0 &&
         (event.begin < _open[depth - 1].begin || event.end > _open[depth - 1].end)) {
    --depth;
  }
  _open.resize(depth + 1);
  auto const& outer = event.is_async || depth == 0 ? nothing : _open[depth - 1];
  auto& span = _open[depth];
  span.begin = event.begin;
  span.end = event.end;
  span.frame = event.is_memory() ? outer.frame : event.frame;
  span.function = event.role == event_role::jitted_function ? event.frame : outer.function;
  span.runtime_span =
      event.is_memory() || event.role == event_role::python_call ? outer.runtime_span : event.frame;
  span.stack = {};
  span.node = links ? _graph.add({name_of(event.frame), _line, event.begin, event.end}, event.role,
                                 *links, outer.node, name_of(span.function))
                    : outer.node;
}

model::stack_id trace_builder::stack_of(std::size_t depth) {
  auto known = depth;
  while (known > 0 && _open[known - 1].stack == model::stack_id::empty) --known;
  auto stack = known > 0 ? _open[known - 1].stack : model::stack_id::empty;
  for (auto& span : std::span{_open}.first(depth).subspan(known)) {
    span.stack = stack = _trace.names.stacks.intern({span.frame, stack});
  }
  return stack;
}

string_id trace_builder::scope_of(open_span const& around) const {
  if (around.function != frame_id::none) return name_of(around.function);
  // The Python tracer gives no paths, so the user's frames cannot be told from JAX's own.
  return name_of(around.runtime_span != frame_id::none ? around.runtime_span : around.frame);
}

string_id trace_builder::intern(text const& value) {
  return value.written.empty() ? value.referenced : _trace.names.strings.intern(value.written);
}

string_id trace_builder::type_name(std::int64_t type) {
  auto const key = static_cast<std::uint64_t>(type);
  if (_type_names[key] == string_id::empty) {
    _type_names.set(key, _trace.names.strings.intern(data_type_name(type)));
  }
  return _type_names[key];
}

std::size_t trace_builder::pool_of(memory_details const& details) {
  auto const name = details.is_named_by_index
                        ? _trace.names.strings.intern(std::to_string(details.device_index))
                        : intern(details.allocator);
  auto const key = static_cast<std::uint64_t>(name);
  if (_pool_by_name[key] == 0) [[unlikely]] {
    model::limits::pools.enforce(_trace.pools.size() + 1);
    _pool_by_name.set(key, static_cast<std::uint32_t>(_trace.pools.size() + 1));
    auto& table =
        _trace.pools.emplace_back(std::string{_trace.names.strings[name]}, _store).allocated;
    _trace.pools.back().stats.from_xplane = true;
    table.has_counter = true;
    table.has_addresses = false;
    _nodes.emplace_back(_store);
  }
  return _pool_by_name[key] - 1;
}

void trace_builder::add_row(host_event const& event, memory_details const& details,
                            row_place& place) {
  auto const counter = details.counter;
  auto const available = details.available;
  auto const stats = details.stats;
  if (details.size < 0 || !in_range(details.size) || !in_range(counter) || !in_range(available) ||
      !in_range(details.stack_reserved) || !in_range(event.begin)) [[unlikely]] {
    _trace.problems.add(model::problem::invalid_event);
    place = {};
    return;
  }
  auto const index = pool_of(details);
  auto& pool = _trace.pools[index];
  auto& table = pool.allocated;
  auto const op = intern(details.op);
  auto const row = table.append({
      .kind =
          event.role == event_role::allocation ? model::event_kind::alloc : model::event_kind::free,
      .address = details.address,
      .size = details.size,
      .position = _position,
  });
  _nodes[index].push_back(no_node);
  table.counter.push_back(counter);
  table.has_counter = table.has_counter && stats.has(stat_role::counter);
  table.has_addresses = table.has_addresses || stats.has(stat_role::address);
  table.requested.set(row, details.requested);
  table.step.set(row, stats.has(stat_role::step) ? details.step : model::no_step);
  auto const type =
      stats.has(stat_role::data_type) ? type_name(details.data_type) : string_id::empty;
  table.tensor.set(
      row, _trace.names.tensors.intern({op, intern(details.region), type, intern(details.shape)}));
  pool.stats.stack_reserved.set(row, details.stack_reserved);
  pool.stats.available.set(row, available);
  pool.stats.lifetime_peak.set(row, details.lifetime_peak);
  pool.stats.fragmentation.set(row, details.fragmentation);
  pool.stats.unusual_types.set(row, details.unusual_types);
  pool.stats.has_fragmentation =
      pool.stats.has_fragmentation || stats.has(stat_role::fragmentation);
  if (stats.has(stat_role::available) && stats.has(stat_role::counter)) {
    pool.capacity =
        std::max(pool.capacity.value_or(0), counter + details.stack_reserved + available);
  }
  place = {row, static_cast<std::uint32_t>(index), op};
}

void trace_builder::place_row(row_place const& place, host_event const& event) {
  if (place.pool == row_place::skipped) return;
  if (!in_range(event.begin)) model::limits::thread_duration.refuse();
  auto& table = _trace.pools[place.pool].allocated;
  table.time[place.row] = event.begin;
  auto const& around = _open[_open.size() - 1];
  auto const stack = event.is_async ? model::stack_id::empty : stack_of(_open.size() - 1);
  bool const has_op = place.op != string_id::empty && place.op != _null_text;
  table.site[place.row] =
      _trace.names.sites.intern({.stack = stack,
                                 .op = has_op ? place.op : string_id::empty,
                                 .scope = has_op ? string_id::empty : scope_of(around)});
  table.thread.set(place.row, _line);
  _nodes[place.pool][place.row] = around.node;
  _graph.keep(around.node);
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

void trace_builder::finish(bool number_steps) && {
  set_clocks();
  auto inherited = std::move(_graph).resolve(_trace.threads, number_steps);
  _trace.spans = std::move(inherited.step_roots);
  for (std::size_t index = 0; index < _trace.pools.size(); ++index) {
    auto& table = _trace.pools[index].allocated;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      table.time[row] += _trace.threads[table.thread[row]].origin;
      auto const node = _nodes[index][row];
      if (node == no_node) continue;
      if (inherited.steps[node] != inheritance::no_step) table.step.set(row, inherited.steps[node]);
      if (inherited.functions.empty() || inherited.functions[node] == string_id::empty) continue;
      // With several devices, JAX allocates on worker threads, away from the function's own span.
      auto site = _trace.names.sites[table.site[row]];
      if (site.op != string_id::empty || is_jitted_function(_trace.names.strings[site.scope])) {
        continue;
      }
      site.scope = inherited.functions[node];
      table.site[row] = _trace.names.sites.intern(site);
    }
  }
  std::ranges::sort(_trace.pools, {}, &model::pool::name);
}

}  // namespace memprof::readers::xplane
