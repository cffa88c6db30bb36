#include "engine/host_order.hpp"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <optional>

#include "engine/chunking.hpp"
#include "engine/cuts.hpp"

namespace memprof::engine {
namespace {

void sort_runs(stages& device, std::span<series_sorter> sorters, std::size_t limit,
               host_resources const& host) {
  model::column<std::uint32_t> order{*host.store};
  auto const length_of = [&](std::size_t series) { return sorters[series].unsorted_keys().size(); };
  for_each_chunk(sorters.size(), limit, length_of, [&](std::span<piece const> pieces) {
    throw_if_requested(host.stop);
    std::vector<std::span<std::int64_t const>> runs;
    for (auto const& run : pieces) {
      auto const keys = sorters[run.series].unsorted_keys();
      runs.push_back(keys.subspan(static_cast<std::size_t>(run.begin), run.length));
    }
    order.resize(events_in(pieces));
    device.order(runs, order);
    for (auto const& run : pieces) {
      sorters[run.series].add_run(std::span{order}.subspan(run.offset, run.length));
    }
  });
}

struct gathered_columns {
  explicit gathered_columns(model::column_store& store)
      : kind{store}, address{store}, size{store}, site{store}, counter{store} {}

  model::column<event_kind> kind;
  model::column<std::uint64_t> address;
  model::column<std::int64_t> size;
  model::column<site_id> site;
  model::column<std::int64_t> counter;
};

class host_order final : public ordered_series {
 public:
  host_order(stages& device, std::span<series_sorter> sorters, rules const& how,
             host_resources const& host)
      : _device{device}, _rules{how}, _host{host} {
    for (auto& sorter : sorters) {
      _series.push_back(&sorter.series());
      _orders.push_back(sorter.finish());
    }
  }

  std::int64_t events(std::size_t series) const override { return _orders[series].events; }
  bool is_in_file_order(std::size_t series) const override { return _orders[series].rows.empty(); }

  std::vector<position> events_before(std::span<series_time const> times) override {
    std::vector<position> counts;
    counts.reserve(times.size());
    for (auto const [series, time] : times) {
      cut_finder const find{_orders[series], clock_of(*_series[series], _rules.order),
                            *_host.store};
      counts.push_back(find.events_before(time));
    }
    return counts;
  }

  std::vector<std::int64_t> rows_at(std::span<series_position const> positions) override {
    std::vector<std::int64_t> rows;
    rows.reserve(positions.size());
    for (auto const [series, at] : positions) {
      _host.store->pace();
      rows.push_back(static_cast<std::int64_t>(_orders[series].row(at)));
    }
    return rows;
  }

  void with_chunk(std::span<piece const> pieces, std::function<void()> const& use) override {
    load(pieces);
    auto const& part = pieces.back();
    auto const left = events(part.series) - part.end();
    if (is_in_file_order(part.series) || left == 0) {
      use();
      return;
    }
    // The chunks of a series take turns, so another core can only help by gathering the next one.
    piece const next{part.series, part.end(),
                     static_cast<std::uint32_t>(std::min<position>(part.length, left))};
    tbb::this_task_arena::isolate([&] {
      tbb::task_group helper;
      helper.run([&] { _next_columns = columns_of(next, _gathered_next, next.length); });
      use();
      helper.wait();
    });
    std::swap(_gathered, _gathered_next);
  }

  std::vector<model::column<std::int64_t>> take_rows() override {
    std::vector<model::column<std::int64_t>> rows;
    rows.reserve(_orders.size());
    for (auto& order : _orders) rows.push_back(std::move(order.rows));
    return rows;
  }

 private:
  void load(std::span<piece const> pieces) {
    _segments.clear();
    for (auto const& part : pieces) {
      auto const ready = std::exchange(_next_columns, std::nullopt);
      _segments.push_back(
          {ready ? *ready : columns_of(part, _gathered, events_in(pieces)), part.counter_before});
    }
    _device.lap(stage::order);
    _device.load({.segments = _segments,
                  .first = pieces.front().begin,
                  .last = pieces.back().end() == events(pieces.back().series)},
                 _rules);
    _device.lap(stage::transfer);
  }

  /// In replay order. `chunk_events` is the length of the chunk that the piece is in.
  event_columns columns_of(piece const& part, gathered_columns& into,
                           std::size_t chunk_events) const {
    auto const& rows = _orders[part.series].rows;
    auto const first = static_cast<std::size_t>(part.begin);
    auto const in_order = [&]<typename T>(std::span<T const> source, model::column<T>& buffer) {
      if (source.empty()) return source;
      if (rows.empty()) return source.subspan(first, part.length);
      buffer.resize(chunk_events);
      auto const target = std::span{buffer}.subspan(part.offset, part.length);
      _host.for_each_slice(part.length, events_per_slice, [&](std::size_t begin, std::size_t end) {
        std::ranges::transform(
            std::span{rows}.subspan(first + begin, end - begin), &target[begin],
            [source](auto row) { return source[static_cast<std::size_t>(row)]; });
      });
      return std::span<T const>{target};
    };
    auto const& source = _series[part.series]->events;
    return {in_order(source.kind, into.kind), in_order(source.address, into.address),
            in_order(source.size, into.size), in_order(source.site, into.site),
            in_order(source.counter, into.counter)};
  }

  stages& _device;
  rules const& _rules;
  host_resources const& _host;
  std::vector<series_view const*> _series;
  std::vector<ordering> _orders;
  std::vector<segment> _segments;
  gathered_columns _gathered{*_host.store};
  gathered_columns _gathered_next{*_host.store};
  std::optional<event_columns> _next_columns;  ///< Set if the next piece is gathered already.
};

}  // namespace

std::unique_ptr<ordered_series> order_on_host(stages& device, std::span<series_sorter> sorters,
                                              rules const& how, std::size_t chunk_events,
                                              host_resources const& host) {
  sort_runs(device, sorters, chunk_events, host);
  return std::make_unique<host_order>(device, sorters, how, host);
}

}  // namespace memprof::engine
