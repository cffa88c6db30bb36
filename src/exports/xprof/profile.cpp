#include "exports/xprof/profile.hpp"

#include <tuple>

#include "model/highest.hpp"
#include "replay/replayed_pool.hpp"
#include "replay/series.hpp"

namespace memprof::exports::xprof {

using namespace replay;

namespace {

using model::allocator_stat;

/// A pool's events as xprof reads them: on each thread's own clock, with stack bytes counted as
/// used, and with 0 for any number of an unexpected type.
class upstream_events {
 public:
  upstream_events(selected_trace const& selected, model::pool const& pool,
                  model::string_table& labels)
      : _trace{selected.trace},
        _pool{pool},
        _namer{selected.namer},
        _labels{labels},
        _store{selected.store} {
    auto const& trace = selected.trace;
    auto const& table = pool.allocated;
    _view = view_of(table);
    _view.events.counter = pool.stats.from_xplane ? table.counter : replayed_levels(selected);
    _view.thread_time = derive(_thread_time, [&](std::size_t row) {
      return table.time[row] -
             (trace.threads.empty() ? 0 : trace.threads[table.thread[row]].origin);
    });
    if (pool.stats.unusual_types.empty() && pool.stats.stack_reserved.empty()) return;
    _view.events.counter = derive(_used, [&](std::size_t row) {
      auto const stats = counters_at(row);
      return stats.heap_allocated + stats.stack_reserved;
    });
    _view.events.address = derive(_address, [&](std::size_t row) {
      return read(allocator_stat::address, table.address, row);
    });
    _view.events.size =
        derive(_size, [&](std::size_t row) { return read(allocator_stat::size, table.size, row); });
  }

  engine::series_view const& view() const { return _view; }
  std::int64_t step(std::size_t row) const { return _steps[row]; }

  /// An event without a step gets the one after the latest real step.
  void fill_steps(engine::ordering const& order) {
    _steps.resize(_pool.allocated.rows());
    auto latest = model::no_step;
    for (engine::position at = 0; at < order.events; ++at) {
      auto const row = order.row(at);
      auto const stored = _pool.allocated.step[row];
      if (stored != model::no_step) latest = stored;
      _steps[row] = stored != model::no_step || latest == INT64_MAX ? latest : latest + 1;
    }
  }

  counters counters_at(std::size_t row) const {
    auto const& stats = _pool.stats;
    if (!stats.from_xplane) {
      auto const level = _view.events.counter[row];
      return {.heap_allocated = level,
              .free_memory = _pool.capacity.value_or(level) - level,
              .peak_in_use = _replayed_peak};
    }
    return {read(allocator_stat::stack_reserved, stats.stack_reserved, row),
            read(allocator_stat::counter, _pool.allocated.counter, row),
            read(allocator_stat::available, stats.available, row),
            read(allocator_stat::fragmentation, stats.fragmentation, row),
            read(allocator_stat::lifetime_peak, stats.lifetime_peak, row)};
  }

  /// xprof reads thread after thread, also where a file of many records interleaves them.
  std::size_t last_row() const {
    auto const& table = _pool.allocated;
    if (!_pool.stats.from_xplane) return table.rows() - 1;
    std::size_t last = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (table.thread[row] >= table.thread[last]) last = row;
    }
    return last;
  }

  /// The event in `row`, with the tensor's description taken from `described_by`.
  snapshot snapshot_at(std::size_t row, std::size_t described_by) const {
    _store.pace();
    auto const& table = _pool.allocated;
    auto const& text = _trace.names.strings;
    auto const tensor = _trace.names.tensors[table.tensor[described_by]];
    auto const op = _pool.stats.from_xplane
                        ? text[tensor.op]
                        : _labels[_labels.intern(_namer.site(table.site[described_by]))];
    auto const requested = _pool.stats.from_xplane || !table.requested.empty()
                               ? read(allocator_stat::requested, table.requested, row)
                               : table.size[row];
    return {_view.thread_time[row],
            counters_at(row),
            {.is_allocation = opens_block(table.kind[row]),
             .requested = requested,
             .allocated = _view.events.size[row],
             .address = _view.events.address[row],
             .op = op,
             .step = step(row),
             .region = text[tensor.region],
             .type = text[tensor.type],
             .shape = text[tensor.shape]}};
  }

 private:
  /// For other formats than xprof's own, the default rules stand in for the allocator's counter.
  std::span<std::int64_t const> replayed_levels(selected_trace selected) {
    selected.pools = {&_pool};
    auto const replayed = std::move(replay_pools(selected, {.levels = true}).front());
    _used.resize(_pool.allocated.rows());
    for (engine::position at = 0; auto const level : replayed.answer.levels) {
      _used[replayed.row(at++)] = replayed.bytes(level);
    }
    _replayed_peak = replayed.bytes(replayed.answer.peak.level);
    return _used;
  }

  template <typename Column>
  auto read(allocator_stat stat, Column const& column, std::size_t row) const
      -> std::remove_cvref_t<decltype(column[row])> {
    return (_pool.stats.unusual_types[row] & bit(stat)) != 0 ? 0 : column[row];
  }

  template <typename T, typename Value>
  std::span<T const> derive(model::column<T>& column, Value value) const {
    column.resize(_pool.allocated.rows());
    for (std::size_t row = 0; row < column.size(); ++row) column[row] = value(row);
    return column;
  }

  model::trace const& _trace;
  model::pool const& _pool;
  site_namer const& _namer;
  model::string_table& _labels;
  model::column_store& _store;
  std::int64_t _replayed_peak = 0;
  engine::series_view _view;
  model::column<std::int64_t> _thread_time{_store};
  model::column<std::int64_t> _used{_store};
  model::column<std::uint64_t> _address{_store};
  model::column<std::int64_t> _size{_store};
  model::column<std::int64_t> _steps{_store};
};

/// From the last highest counter in file order. The peak's step comes from the last in time order,
/// which may be another event.
void set_summary(allocator_profile& profile, upstream_events const& events) {
  auto const used = events.view().events.counter;
  auto const highest = model::highest(used);
  auto row = used.size() - 1;
  while (used[row] != highest) --row;
  profile.peak = events.counters_at(row);
  profile.peak.peak_in_use = highest;
  profile.peak_time_ps = events.view().thread_time[row];
  profile.capacity = highest + profile.peak.free_memory;
  profile.lifetime_peak = events.counters_at(events.last_row()).peak_in_use;
}

void set_timeline(allocator_profile& profile, upstream_events const& events,
                  engine::answer const& sorted) {
  for (auto const& box : sorted.boxes) {
    auto const partner = sorted.partners[static_cast<std::size_t>(box.top.at)];
    profile.timeline.push_back(events.snapshot_at(
        sorted.order.row(box.top.at), sorted.order.row(partner >= 0 ? partner : box.top.at)));
  }
}

void set_active(allocator_profile& profile, upstream_events const& events, std::int64_t step,
                engine::answer const& within_step) {
  auto const add_special = [&](std::int64_t bytes, std::string_view op, std::string_view region) {
    if (bytes > 0) {
      profile.special.push_back({true, bytes, bytes, 0, op, step, region, "INVALID", "unknown"});
    }
  };
  add_special(profile.peak.heap_allocated - within_step.end_level,
              "unused preallocated device memory", "persist/dynamic");
  add_special(profile.peak.stack_reserved, "stack", "stack");

  struct candidate {
    snapshot event;
    std::int64_t special_index;
  };
  std::vector<candidate> rows;
  for (auto const begin : within_step.live_sets.front().blocks) {
    auto const row = within_step.order.row(begin);
    rows.push_back({events.snapshot_at(row, row), -1});
  }
  for (std::int64_t index = 0; auto const& special : profile.special) {
    rows.push_back({{0, {}, special}, index++});
  }

  auto const before = [](candidate const& first, candidate const& second) {
    auto const& a = first.event.metadata;
    auto const& b = second.event.metadata;
    return std::tie(b.allocated, b.requested, a.op, a.region, a.type, a.shape) <
           std::tie(a.allocated, a.requested, b.op, b.region, b.type, b.shape);
  };
  std::ranges::stable_sort(rows, before);
  for (auto row = rows.begin(); row != rows.end();) {
    auto const equal_end = std::upper_bound(row, rows.end(), *row, before);
    bool const is_special = row->special_index >= 0;
    profile.active.push_back({is_special ? -row->special_index - 1 : std::ssize(profile.snapshots),
                              row->special_index, equal_end - row});
    if (!is_special) profile.snapshots.push_back(row->event);
    row = equal_end;
  }
}

}  // namespace

std::vector<allocator_profile> memory_profile(selected_trace const& selected, std::size_t samples) {
  using namespace engine;
  std::deque<upstream_events> pools;
  std::vector<series_view> views;
  std::vector<allocator_profile> profiles;
  for (auto const* pool : selected.pools) {
    if (pool->allocated.rows() == 0) continue;  // xprof knows an allocator only by its events.
    auto& profile = profiles.emplace_back();
    profile.name = pool->name;
    views.push_back(pools.emplace_back(selected, *pool, *profile.labels).view());
  }

  auto const boxes = samples == 0
                         ? INT64_MAX
                         : static_cast<std::int64_t>(std::min<std::size_t>(samples, INT64_MAX));
  auto const sorted = selected.run_engine(
      views, {order_key::thread_clock, pairing::first_wins, level_source::counter, tie::last},
      {.boxes = {box_plan::unit::events, boxes}, .partners = true});
  std::vector<std::int64_t> peak_steps;
  for (std::size_t i = 0; i < pools.size(); ++i) {
    pools[i].fill_steps(sorted[i].order);
    set_summary(profiles[i], pools[i]);
    set_timeline(profiles[i], pools[i], sorted[i]);
    peak_steps.push_back(pools[i].step(sorted[i].order.row(sorted[i].peak.at)));
  }

  // Only the peak's own step is itemised; older blocks end up in a special row.
  auto const leads_to_peak = [&](std::size_t pool, std::size_t row) {
    return pools[pool].step(row) == peak_steps[pool] &&
           views[pool].thread_time[row] <= profiles[pool].peak_time_ps;
  };
  auto const within_step = selected.run_engine(
      views,
      {.order = order_key::thread_clock, .pairs = pairing::last_wins, .filter = leads_to_peak},
      {.live_sets = {moment::end()}, .list_live_blocks = true});
  for (std::size_t i = 0; i < pools.size(); ++i) {
    set_active(profiles[i], pools[i], peak_steps[i], within_step[i]);
  }
  return profiles;
}

}  // namespace memprof::exports::xprof
