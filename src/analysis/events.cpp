#include "analysis/events.hpp"

#include <unordered_map>

#include "analysis/pool_replay.hpp"
#include "model/sort.hpp"

namespace memprof::analysis {
namespace {

using model::event_kind;

struct table_row {
  model::event_table const* table;
  std::size_t row;

  std::pair<std::int64_t, std::int64_t> place() const {
    return {table->time[row], table->position[row]};
  }
};

event_action action_of(event_kind kind) {
  switch (kind) {
    case event_kind::alloc: return event_action::alloc;
    case event_kind::free: return event_action::free;
    case event_kind::free_requested: return event_action::free_requested;
    case event_kind::reserve: return event_action::reserve;
    case event_kind::release: return event_action::release;
    default: return event_action::oom;
  }
}

/// The events that leave the live bytes alone. A free that ends a wait is in the allocated series
/// too.
model::column<table_row> other_events(model::pool const& pool, model::column_store& store) {
  model::column<table_row> others{store};
  for (auto const* table : {&pool.awaiting_free, &pool.reserved, &pool.notices}) {
    for (std::size_t row = 0; row < table->rows(); ++row) {
      auto const kind = table->kind[row];
      if (kind != event_kind::free && kind != event_kind::mark) others.push_back({table, row});
    }
  }
  model::stable_sort(others, {}, &table_row::place);
  return others;
}

class event_lister {
 public:
  event_lister(replayed_pool const& replayed, engine::time_range window)
      : _replayed{replayed}, _window{window}, _live_bytes{replayed.start_bytes} {}

  pool_events list() && {
    auto const others = other_events(*_replayed.pool, *_replayed.store);
    _events.reserve(static_cast<std::size_t>(_replayed.answer.window.events()) + others.size());
    auto const* other = others.begin();
    for (engine::position at = 0; auto const level : _replayed.answer.levels) {
      table_row const next{&_replayed.table(), _replayed.row(at++)};
      while (other != others.end() && other->place() < next.place()) add(*other++);
      _live_bytes = _replayed.bytes(level);
      add(next);
    }
    while (other != others.end()) add(*other++);
    return {_replayed.pool->name, std::move(_events), std::move(_text)};
  }

 private:
  struct labels {
    std::string_view site;
    std::string_view op;
  };

  void add(table_row source) {
    auto const& table = *source.table;
    auto const row = source.row;
    if (!_window.contains(table.time[row])) return;
    auto& event = _events.emplace_back();
    event.time_ns = _replayed.trace->clock_ns(table.time[row]);
    event.action = action_of(table.kind[row]);
    if (event.action == event_action::oom) {
      if (table.requested[row] >= 0) event.requested_bytes = table.requested[row];
    } else {
      event.bytes = table.size[row];
      // A series that cannot be paired may still have addresses.
      if (!table.addresses_are_keys && (table.has_addresses || table.address[row] != 0)) {
        event.address = table.address[row];
      }
    }
    if (event.action == event_action::alloc) {
      if (_replayed.pool->sizes == model::size_meaning::requested)
        event.requested_bytes = event.bytes;
      if (!table.requested.empty()) event.requested_bytes = table.requested[row];
    }
    event.live_bytes = _live_bytes;
    if (table.step[row] != model::no_step) event.step = table.step[row];
    if (!_replayed.table().stream.empty()) event.stream = table.stream[row];
    auto const& [site, op] = labels_of(table.site[row]);
    event.site = site;
    event.op = op;
  }

  labels const& labels_of(model::site_id id) {
    auto const [entry, is_new] = _labels.try_emplace(id);
    if (is_new) {
      auto const& names = _replayed.trace->names;
      entry->second = {keep(_replayed.namer->site(id)),
                       keep(unless_placeholder(names.strings[names.sites[id].op]))};
    }
    return entry->second;
  }

  std::string_view keep(std::string_view text) { return (*_text)[_text->intern(text)]; }

  replayed_pool const& _replayed;
  engine::time_range _window;
  std::int64_t _live_bytes;
  std::vector<memory_event> _events;
  std::shared_ptr<model::string_table> _text = std::make_shared<model::string_table>();
  std::unordered_map<model::site_id, labels> _labels;
};

}  // namespace

std::vector<pool_events> list_events(subject const& asked) {
  std::vector<pool_events> pools;
  for (auto const& replayed : replay_pools(asked, {.levels = true})) {
    pools.push_back(event_lister{replayed, asked.window}.list());
  }
  return pools;
}

}  // namespace memprof::analysis
