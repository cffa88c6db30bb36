#include "readers/xplane/row_writer.hpp"

#include <algorithm>
#include <utility>

#include "model/limits.hpp"

namespace memprof::readers::xplane {
namespace {

using pool_part = row_writer::pool_part;

bool is_valid(memory_details const& details, host_event const& event) {
  return details.size >= 0 && in_range(details.size) && in_range(details.counter) &&
         in_range(details.available) && in_range(details.stack_reserved) && in_range(event.begin);
}

/// Quick, and so false for equal names in different places.
bool is_same_allocator(memory_details const& a, memory_details const& b) {
  return a.is_named_by_index == b.is_named_by_index && a.device_index == b.device_index &&
         a.allocator.data() == b.allocator.data() && a.allocator.size() == b.allocator.size();
}

void count_row(memory_details const& details, pool_part& rows) {
  auto const stats = details.stats;
  rows.bytes = std::min(rows.bytes + details.size, model::magnitude_limit + 1);
  rows.in_all.bits &= stats.bits;
  rows.in_any.bits |= stats.bits;
  auto& needs = rows.needs;
  needs.requested = needs.requested || details.requested != 0;
  needs.stack_reserved = needs.stack_reserved || details.stack_reserved != 0;
  needs.available = needs.available || details.available != 0;
  needs.lifetime_peak = needs.lifetime_peak || details.lifetime_peak != 0;
  needs.fragmentation = needs.fragmentation || details.fragmentation != 0;
  needs.unusual_types = needs.unusual_types || details.unusual_types != 0;
  needs.tensor = needs.tensor || stats.has(stat_role::data_type) || !details.op.empty() ||
                 !details.region.empty() || !details.shape.empty();
  if (stats.has(stat_role::available) && stats.has(stat_role::counter)) {
    rows.capacity = std::max(rows.capacity.value_or(0),
                             details.counter + details.stack_reserved + details.available);
  }
}

/// Where a piece's rows go in each column of a pool; null in one that it does not need.
class pool_rows {
 public:
  pool_rows(model::pool& pool, pool_part const& part) : _pool{pool}, _part{part} {
    if (part.needs.thread) std::fill_n(in(_table.thread, true), part.rows, 0);
  }

  void set(std::size_t i, memory_details const& details, bool allocates, std::int64_t position,
           model::tensor_id tensor) const {
    _kind[i] = allocates ? model::event_kind::alloc : model::event_kind::free;
    _address[i] = details.address;
    _size[i] = details.size;
    _position[i] = position;
    _counter[i] = details.counter;
    if (_requested) _requested[i] = details.requested;
    if (_step) _step[i] = details.stats.has(stat_role::step) ? details.step : model::no_step;
    if (_tensor) _tensor[i] = tensor;
    if (_stack_reserved) _stack_reserved[i] = details.stack_reserved;
    if (_available) _available[i] = details.available;
    if (_lifetime_peak) _lifetime_peak[i] = details.lifetime_peak;
    if (_fragmentation) _fragmentation[i] = details.fragmentation;
    if (_unusual_types) _unusual_types[i] = details.unusual_types;
  }

 private:
  template <typename T>
  T* in(model::column<T>& values) const {
    return &values[_part.first_row];
  }
  template <typename T>
  T* in(model::optional_column<T>& values, bool is_needed) const {
    return is_needed ? in(values.storage()) : nullptr;
  }

  model::pool& _pool;
  pool_part const& _part;
  model::event_table& _table = _pool.allocated;
  model::event_kind* _kind = in(_table.kind);
  std::uint64_t* _address = in(_table.address);
  std::int64_t* _size = in(_table.size);
  std::int64_t* _position = in(_table.position);
  std::int64_t* _counter = in(_table.counter);
  std::int64_t* _requested = in(_table.requested, _part.needs.requested);
  std::int64_t* _step = in(_table.step, _part.in_any.has(stat_role::step));
  model::tensor_id* _tensor = in(_table.tensor, _part.needs.tensor);
  std::int64_t* _stack_reserved = in(_pool.stats.stack_reserved, _part.needs.stack_reserved);
  std::int64_t* _available = in(_pool.stats.available, _part.needs.available);
  std::int64_t* _lifetime_peak = in(_pool.stats.lifetime_peak, _part.needs.lifetime_peak);
  double* _fragmentation = in(_pool.stats.fragmentation, _part.needs.fragmentation);
  std::uint8_t* _unusual_types = in(_pool.stats.unusual_types, _part.needs.unusual_types);
};

}  // namespace

void row_writer::survey(line_piece const& piece, part& rows) {
  rows.pools.clear();
  rows.places.resize(piece.memory.size());
  std::map<std::string, std::uint32_t> by_name;
  memory_details const* latest = nullptr;
  std::uint32_t pool = 0;
  for (auto* place = rows.places.data(); auto const& details : piece.memory) {
    if (!is_valid(details, piece.events[details.event])) [[unlikely]] {
      *place++ = {};
      continue;
    }
    if (!latest || !is_same_allocator(*latest, details)) {
      auto const [known, is_new] =
          by_name.try_emplace(details.is_named_by_index ? std::to_string(details.device_index)
                                                        : std::string{details.allocator},
                              static_cast<std::uint32_t>(by_name.size()));
      if (is_new) rows.pools.push_back({known->first});
      pool = known->second;
      latest = &details;
    }
    count_row(details, rows.pools[pool]);
    *place++ = {rows.pools[pool].rows++, pool};
  }
}

std::uint32_t row_writer::pool_named(std::string const& name) {
  auto const [known, is_new] = _pools.try_emplace(name, static_cast<std::uint32_t>(_pools.size()));
  if (is_new) {
    model::limits::pools.enforce(_pools.size());
    auto const alone = _shared.lock_to_change();
    auto& pool = _trace.pools.emplace_back(name, _store);
    pool.stats.from_xplane = true;
    pool.allocated.has_counter = true;
    pool.allocated.has_addresses = false;
  }
  return known->second;
}

void row_writer::make_room(pool_part& rows) {
  rows.pool = pool_named(rows.name);
  auto& pool = _trace.pools[rows.pool];
  auto& table = pool.allocated;
  table.count_bytes(rows.bytes);
  rows.first_row = _shared.add_events(table, rows.rows);
  _shared.add_rows(table.counter, rows.rows);
  auto const add_if = [&](bool is_needed, auto& column) {
    if (is_needed) _shared.add_rows(column, rows.first_row, rows.rows);
  };
  add_if(rows.needs.thread, table.thread);
  add_if(rows.needs.requested, table.requested);
  add_if(rows.in_any.has(stat_role::step), table.step);
  add_if(rows.needs.tensor, table.tensor);
  add_if(rows.needs.stack_reserved, pool.stats.stack_reserved);
  add_if(rows.needs.available, pool.stats.available);
  add_if(rows.needs.lifetime_peak, pool.stats.lifetime_peak);
  add_if(rows.needs.fragmentation, pool.stats.fragmentation);
  add_if(rows.needs.unusual_types, pool.stats.unusual_types);
  table.has_counter = table.has_counter && rows.in_all.has(stat_role::counter);
  table.has_addresses = table.has_addresses || rows.in_any.has(stat_role::address);
  pool.stats.has_fragmentation =
      pool.stats.has_fragmentation || rows.in_any.has(stat_role::fragmentation);
  pool.capacity = std::max(pool.capacity, rows.capacity);
}

void row_writer::make_room(line_piece const& piece, part& rows, bool has_threads) {
  rows.first_position = std::exchange(_position, _position + std::ssize(piece.events));
  auto skipped = piece.memory.size();
  for (auto& each : rows.pools) {
    each.needs.thread = has_threads;
    make_room(each);
    skipped -= each.rows;
  }
  _trace.problems.add(model::problem::invalid_event, static_cast<std::int64_t>(skipped));
}

inline model::tensor_id row_writer::tensor_of(memory_details const& details, auto& id_of,
                                              row_place& place) const {
  auto const id_of_text = [&](text const& value) {
    return value.size == 0 ? value.referenced : id_of(value.written());
  };
  auto const op = id_of_text(details.op);
  place.op = id_of.missed ? row_place::new_op : op;
  auto type = model::string_id::empty;
  if (details.stats.has(stat_role::data_type)) {
    type = _type_names[static_cast<std::uint64_t>(details.data_type)];
    if (type == model::string_id::empty) type = id_of(data_type_name(details.data_type));
  }
  return id_of(model::tensor{op, id_of_text(details.region), type, id_of_text(details.shape)});
}

void row_writer::fill(line_piece const& piece, part& rows) const {
  std::vector<pool_rows> targets;
  targets.reserve(rows.pools.size());
  for (auto const& each : rows.pools) targets.emplace_back(_trace.pools[each.pool], each);
  known_names id_of{_trace.names};
  rows.unnamed.clear();
  for (std::size_t i = 0; i < piece.memory.size(); ++i) {
    auto& place = rows.places[i];
    if (place.pool == row_place::skipped) continue;
    auto const& details = piece.memory[i];
    targets[place.pool].set(place.row, details,
                            piece.events[details.event].role == event_role::allocation,
                            rows.first_position + static_cast<std::int64_t>(details.event),
                            tensor_of(details, id_of, place));
    if (std::exchange(id_of.missed, false)) rows.unnamed.push_back(i);
    place.row += rows.pools[place.pool].first_row;
    place.pool = rows.pools[place.pool].pool;
  }
}

void row_writer::add_names(line_piece const& piece, part& rows) {
  any_names id_of{_trace.names};
  for (auto const i : rows.unnamed) {
    auto const& details = piece.memory[i];
    auto& place = rows.places[i];
    auto const tensor = tensor_of(details, id_of, place);
    _trace.pools[place.pool].allocated.tensor.storage()[place.row] = tensor;
    if (details.stats.has(stat_role::data_type)) {
      _type_names.set(static_cast<std::uint64_t>(details.data_type),
                      _trace.names.tensors[tensor].type);
    }
  }
}

}  // namespace memprof::readers::xplane
