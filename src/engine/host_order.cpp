#include "engine/host_order.hpp"

#include "engine/chunking.hpp"
#include "engine/cuts.hpp"
#include "model/stage_clock.hpp"

namespace memprof::engine {
namespace {

void sort_runs(stages& device, std::span<series_sorter> sorters, std::size_t limit,
               host_resources const& host) {
  model::column<std::uint32_t> order{*host.store};
  auto const length_of = [&](std::size_t series) { return sorters[series].unsorted_keys().size(); };
  for_each_chunk(sorters.size(), limit, length_of, [&](std::span<piece const> pieces) {
    throw_if_requested(host.stop);
    std::vector<piece> runs;
    std::vector<std::span<std::int64_t const>> keys;
    auto const longest = static_cast<std::uint32_t>(device.longest_run());
    for (auto const& part : pieces) {
      for (std::uint32_t at = 0; at < part.length; at += longest) {
        auto const& run = runs.emplace_back(piece{
            part.series, part.begin + at, std::min(longest, part.length - at), part.offset + at});
        keys.push_back(sorters[run.series].next_run(run.length));
      }
    }
    order.resize(events_in(pieces));
    device.order(keys, order);
    model::timed_stage const shared;
    host.in_parallel(runs.size(), [&](std::size_t i) {
      sorters[runs[i].series].set_run(static_cast<std::size_t>(runs[i].begin),
                                      std::span{order}.subspan(runs[i].offset, runs[i].length));
    });
  });
}

struct gathered_columns {
  explicit gathered_columns(model::column_store& store)
      : kind{store}, address{store}, size{store}, site{store}, counter{store} {}

  void resize(std::size_t rows) {
    [rows](auto&... columns) { (columns.resize(rows), ...); }(kind, address, size, site, counter);
  }

  /// All columns in one loop, so that their misses of the cache overlap.
  void gather(event_columns const from, std::span<std::int64_t const> rows, std::size_t at) {
    auto const copy = [rows]<typename... T>(std::pair<std::span<T const>, T*>... columns) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        auto const row = static_cast<std::size_t>(rows[i]);
        ((columns.second[i] = columns.first[row]), ...);
      }
    };
    auto const copy_with = [&](auto... more) {
      copy(std::pair{from.kind, &kind[at]}, std::pair{from.address, &address[at]},
           std::pair{from.size, &size[at]}, std::pair{from.site, &site[at]}, more...);
    };
    if (from.counter.empty()) {
      copy_with();
    } else {
      copy_with(std::pair{from.counter, &counter[at]});
    }
  }

  event_columns all() const { return {kind, address, size, site, counter}; }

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
      _orders.push_back(sorter.finish(host));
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
    use();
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
      _segments.push_back({columns_of(part, events_in(pieces)), part.counter_before});
    }
    _device.lap(stage::order);
    _device.load({.segments = _segments,
                  .first = pieces.front().begin,
                  .last = pieces.back().end() == events(pieces.back().series)},
                 _rules);
    _device.lap(stage::transfer);
  }

  /// In replay order. `chunk_events` is the length of the chunk that the piece is in.
  event_columns columns_of(piece const& part, std::size_t chunk_events) {
    auto const& from = _series[part.series]->events;
    auto const first = static_cast<std::size_t>(part.begin);
    if (is_in_file_order(part.series)) return from.part(first, part.length);
    _gathered.resize(chunk_events);
    auto const rows = std::span{_orders[part.series].rows}.subspan(first, part.length);
    model::timed_stage const shared;
    _host.for_each_slice(
        part.length, model::rows_per_slice, [&](std::size_t begin, std::size_t end) {
          _gathered.gather(from, rows.subspan(begin, end - begin), part.offset + begin);
        });
    auto found = _gathered.all().part(part.offset, part.length);
    if (from.counter.empty()) found.counter = {};
    return found;
  }

  stages& _device;
  rules const& _rules;
  host_resources const& _host;
  std::vector<series_view const*> _series;
  std::vector<ordering> _orders;
  std::vector<segment> _segments;
  gathered_columns _gathered{*_host.store};
};

}  // namespace

std::unique_ptr<ordered_series> order_on_host(stages& device, std::span<series_sorter> sorters,
                                              rules const& how, std::size_t chunk_events,
                                              host_resources const& host) {
  sort_runs(device, sorters, chunk_events, host);
  return std::make_unique<host_order>(device, sorters, how, host);
}

}  // namespace memprof::engine
