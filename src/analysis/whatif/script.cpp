#include "analysis/whatif/script.hpp"

#include <numeric>

#include "analysis/whatif/recorded_segments.hpp"
#include "engine/cpu/address_table.hpp"
#include "model/sort.hpp"

namespace memprof::analysis::whatif {
namespace {

using engine::cpu::address_table;
using model::event_kind;
using action = step::action;

/// A row of any table but that of allocations and frees.
struct side_event {
  std::int64_t time;
  std::int64_t position;
  model::event_table const* table;
  std::size_t row;

  auto moment() const { return std::pair{time, position}; }
};

class script_writer {
 public:
  script_writer(model::pool const& pool, model::column_store& store)
      : _pool{pool}, _store{store}, _script{store}, _arenas{pool} {}

  script write() && {
    auto const& events = _pool.allocated;
    model::column<std::size_t> order{_store};
    if (!std::ranges::is_sorted(events.time)) {
      order.resize(events.rows());
      std::iota(order.begin(), order.end(), std::size_t{0});
      model::stable_sort(order, {}, [&](std::size_t row) { return events.time[row]; });
    }
    find_reserved_levels();
    if (events.has_counter) read_first_counters(order.empty() ? 0 : order[0]);

    auto const others = side_events();
    auto const* other = others.begin();
    for (std::size_t i = 0; i < events.rows(); ++i) {
      auto const row = order.empty() ? i : order[i];
      std::pair const moment{events.time[row], events.position[row]};
      while (other != others.end() && other->moment() < moment) add(*other++);
      add_block_event(row);
    }
    while (other != others.end()) add(*other++);
    finish_start();
    return std::move(_script);
  }

 private:
  static constexpr auto closed = address_table::seen;
  static constexpr auto open = address_table::seen + 1;
  static constexpr auto awaiting = address_table::seen + 2;

  /// Releases with nothing between them.
  struct release_run {
    std::int64_t reserved_before = 0;
    std::optional<model::site_id> common_site;
  };

  bool has_segments() const { return _pool.final_segments && !_pool.final_segments->empty(); }

  void find_reserved_levels() {
    if (has_segments()) {
      _script.segments = starting_segments(_pool, _arenas);
      _script.is_expandable =
          std::ranges::any_of(*_pool.final_segments, &model::final_segment::is_expandable);
    }
    for (auto const& segment : _script.segments) _reserved += segment.size;
    if (auto const peak = peak_reserved(_pool, _reserved); peak > 0) _script.peak_reserved = peak;
  }

  /// A profiler trace has counters in place of segments.
  void read_first_counters(std::size_t row) {
    auto const& events = _pool.allocated;
    auto const size = events.size[row];
    _counted_start = events.counter[row] + (model::opens_block(events.kind[row]) ? -size : size);
    auto const reserved = _pool.stats.reserved[row];
    if (_counted_start > 0 || reserved > round_up(size, large_segment)) _reserved = reserved;
    if (_reserved > 0) _script.start = replay_start::repacked;
  }

  model::column<side_event> side_events() const {
    model::column<side_event> all{_store};
    for (auto const* table : {&_pool.reserved, &_pool.awaiting_free, &_pool.notices}) {
      for (std::size_t row = 0; row < table->rows(); ++row) {
        if (table->kind[row] == event_kind::free || table->kind[row] == event_kind::mark) continue;
        all.push_back({table->time[row], table->position[row], table, row});
      }
    }
    model::stable_sort(all, {}, &side_event::moment);
    return all;
  }

  void emit(step const& next) {
    _script.steps.push_back(next);
    _script.times.push_back(_time);
  }

  void add(side_event const& event) {
    auto const& table = *event.table;
    auto const row = event.row;
    _time = event.time;
    switch (table.kind[row]) {
      case event_kind::reserve: add_reserve(row); break;
      case event_kind::release: add_release(row); break;
      case event_kind::oom: add_failure(row); break;
      default: add_free(table, row, action::await_free);
    }
  }

  void add_release(std::size_t row) {
    auto const site = _pool.reserved.site[row];
    if (!_releases) _releases = {_reserved, site};
    if (_releases->common_site != site) _releases->common_site.reset();
    _reserved -= _pool.reserved.size[row];
  }

  void add_reserve(std::size_t row) {
    auto const size = _pool.reserved.size[row];
    auto const site = _pool.reserved.site[row];
    _reserved += size;
    // A retry releases under the stack of its request, which would have set a new peak.
    bool const is_retry = _releases && site != 0 && _releases->common_site == site &&
                          _releases->reserved_before + size > _script.peak_reserved;
    end_releases(is_retry ? std::optional{_reserved} : std::nullopt);
    _new_segment = _pool.reserved.address[row];
  }

  void end_releases(std::optional<std::int64_t> forced_to = std::nullopt) {
    if (!_releases) return;
    _releases.reset();
    ++(forced_to ? _script.forced_releases : _script.emptied_caches);
    emit({.size = forced_to.value_or(0),
          .what = forced_to ? action::forced_release : action::empty_cache});
  }

  void add_failure(std::size_t row) {
    end_releases(0);
    auto const size = std::min(_pool.notices.requested[row], largest_device / 2);
    if (size <= 0) return;
    auto const device_free = _pool.notices.device_free[row];
    if (_script.failed_requests++ == 0 && has_segments() && device_free >= 0) {
      _script.limit_at_failure = std::max(_reserved + std::min(device_free, largest_device),
                                          _script.peak_reserved.value_or(0));
    }
    _peak_rise = std::max(_peak_rise, _rise + size);
    emit({.size = size,
          .arena = _arenas.of(_pool.notices.stream[row], false),
          .what = action::failed_request});
  }

  void add_block_event(std::size_t row) {
    auto const& events = _pool.allocated;
    _time = events.time[row];
    if (auto const counter = _pool.stats.reserved[row]; counter > 0 && counter != _reserved) {
      if (counter < _reserved) _releases = release_run{};
      _new_segment = events.address[row];
      _reserved = counter;
    }
    end_releases();
    model::opens_block(events.kind[row]) ? add_alloc(row) : add_free(events, row, action::free);
    _new_segment.reset();
  }

  address_table::slot& entry_at(std::uint64_t address) {
    _blocks.reserve(1);
    return _blocks.find_or_claim(_blocks.home(address), address);
  }

  slot_id new_slot() { return static_cast<slot_id>(_script.slots++); }

  void add_alloc(std::size_t row) {
    auto const& events = _pool.allocated;
    auto const address = events.address[row];
    auto& entry = entry_at(address);
    if (entry.state >= open) end_block(entry, action::free);  // Its free was lost.
    if (_spare_slots.empty()) _spare_slots.push_back(new_slot());
    auto const slot = _spare_slots[_spare_slots.size() - 1];
    _spare_slots.resize(_spare_slots.size() - 1);
    entry = {.address = address, .begin = slot, .size = events.size[row], .site = 0, .state = open};
    ++_script.allocs;
    _rise += entry.size;
    _peak_rise = std::max(_peak_rise, _rise);
    emit({.size = entry.size,
          .address = address,
          .slot = slot,
          .arena = _arenas.at(events.stream[row], address, events.position[row]),
          .took_segment = _new_segment == address});
  }

  void add_free(model::event_table const& table, std::size_t row, action what) {
    end_releases();
    auto const address = table.address[row];
    auto& entry = entry_at(address);
    if (entry.state == address_table::vacant) {
      auto const slot = new_slot();
      auto const size = table.size[row];
      entry = {.address = address, .begin = slot, .size = size, .site = 0, .state = open};
      _script.older.push_back({.address = address,
                               .requested = size,
                               .slot = slot,
                               .arena = _arenas.at(table.stream[row], address, table.position[row]),
                               .freed_at = _script.steps.size()});
    }
    if (entry.state != closed) end_block(entry, what);
  }

  void end_block(address_table::slot& entry, action what) {
    auto const slot = static_cast<slot_id>(entry.begin);
    if (entry.state == open) _rise -= entry.size;
    entry.state = what == action::free ? closed : awaiting;
    if (what == action::free) _spare_slots.push_back(slot);
    emit({.slot = slot, .what = what});
  }

  /// Adds the blocks of the dump that no event names, unless their segment is younger than the
  /// history: then they were allocated after it ended.
  void add_untouched_blocks() {
    using status = model::final_block::status;
    for (auto const& segment : *_pool.final_segments) {
      for (auto const& each : segment.blocks) {
        if (each.state == status::idle || !segment_at(_script.segments, each.address)) continue;
        auto& entry = entry_at(each.address);
        if (entry.state != address_table::vacant) continue;
        entry.state = open;
        _script.older.push_back({each.address, each.requested, each.size, new_slot(),
                                 _arenas.of(segment.stream, segment.in_private_pool),
                                 each.state == status::awaiting_free});
      }
    }
  }

  void find_followers() {
    auto& older = _script.older;
    std::size_t last_free = 0;
    for (auto const& each : older) last_free = std::max(last_free, each.freed_at);
    for (std::size_t i = 0; i < last_free; ++i) {
      auto const& next = _script.steps[i];
      if (next.what != action::allocate || next.size <= largest_small_block) continue;
      auto* const above = std::ranges::lower_bound(older, next.address, {}, &older_block::address);
      if (above == older.begin() || above[-1].freed_at < i) continue;
      above[-1].followed_at = std::min(above[-1].followed_at, next.address);
    }
  }

  void finish_start() {
    if (has_segments()) add_untouched_blocks();
    model::stable_sort(_script.older, {}, &older_block::address);
    if (has_segments()) find_followers();
    std::int64_t older_bytes = 0;
    for (auto const& each : _script.older) older_bytes += each.awaits_free ? 0 : each.requested;
    _script.unseen_bytes = std::max<std::int64_t>(0, _counted_start - older_bytes);
    _script.needed_bytes = older_bytes + _script.unseen_bytes + _peak_rise;
    if (!_script.older.empty() || _script.unseen_bytes > 0) _script.start = replay_start::repacked;
    if (!_script.segments.empty()) _script.start = replay_start::recorded;
    _script.arenas = _arenas.count();
    _script.has_private_pools = _arenas.has_private_pools();
  }

  model::pool const& _pool;
  model::column_store& _store;
  script _script;
  arena_finder _arenas;
  address_table _blocks{_store};  ///< An entry's `begin` is the slot of its block.
  model::column<slot_id> _spare_slots{_store};
  std::optional<release_run> _releases;
  std::optional<std::uint64_t> _new_segment;
  std::int64_t _time = 0;
  std::int64_t _reserved = 0;
  std::int64_t _counted_start = 0;
  std::int64_t _rise = 0;  ///< Of the bytes that the program holds, since the start.
  std::int64_t _peak_rise = 0;
};

}  // namespace

script write_script(model::pool const& pool, model::column_store& store) {
  return script_writer{pool, store}.write();
}

}  // namespace memprof::analysis::whatif
