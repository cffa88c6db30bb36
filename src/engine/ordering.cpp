#include "engine/ordering.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "model/sort.hpp"

namespace memprof::engine {
namespace {

bool is_sorted(std::span<std::int64_t const> keys, host_resources const& host) {
  std::atomic<bool> sorted = true;
  host.for_each_slice(
      keys.size(), 4 * model::rows_per_slice, [&](std::size_t begin, std::size_t end) {
        auto const with_next = keys.first(std::min(end + 1, keys.size())).subspan(begin);
        if (sorted && !std::ranges::is_sorted(with_next)) sorted = false;
      });
  return sorted;
}

}  // namespace

std::size_t ordering::index_of_named(position at) const {
  auto const found = std::ranges::lower_bound(named, at);
  if (found == named.end() || *found != at) {
    throw std::logic_error{"a question read the order of events without asking for it"};
  }
  return static_cast<std::size_t>(found - named.begin());
}

std::vector<position> named_positions(answer const& found) {
  auto const& window = found.window;
  std::vector<position> named{0, window.begin - 1, window.begin, window.end - 1, found.peak.at};
  for (auto const& each : found.boxes) named.push_back(each.top.at);
  for (auto const& live : found.live_sets) named.push_back(live.after.at);
  std::ranges::sort(named);
  for (auto const& live : found.live_sets) {
    auto const added = named.insert(named.end(), live.blocks.begin(), live.blocks.end());
    std::ranges::inplace_merge(named, added);
  }
  named.erase(std::ranges::unique(named).begin(), named.end());
  std::erase_if(named, [&](position at) { return at < 0 || at >= found.order.events; });
  return named;
}

std::span<std::int64_t const> clock_of(series_view const& series, order_key order) {
  return order == order_key::thread_clock ? series.thread_time : series.time;
}

series_sorter::series_sorter(series_view const& series, std::size_t index, rules const& how,
                             host_resources const& host)
    : _series{&series},
      _events{series.events.rows()},
      _kept_rows{*host.store},
      _built_keys{*host.store},
      _order{*host.store} {
  if (how.filter) {
    for (std::size_t row = 0; row < series.events.rows(); ++row) {
      if (how.filter(index, row)) _kept_rows.push_back(static_cast<std::int64_t>(row));
    }
    _events = _kept_rows.size();
  }
  if (how.order == order_key::file) return;

  auto keys = clock_of(series, how.order);
  bool const frees_first = how.order == order_key::time_then_frees;
  if (how.filter || frees_first) {
    _built_keys.resize(_events);
    for (std::size_t i = 0; i < _events; ++i) {
      auto const row = how.filter ? static_cast<std::size_t>(_kept_rows[i]) : i;
      auto const late = opens_block(series.events.kind[row]) ? 1 : 0;
      _built_keys[i] = frees_first ? 2 * keys[row] + late : keys[row];
    }
    keys = _built_keys;
  }
  if (!is_sorted(keys, host)) _unsorted = keys;
}

std::span<std::int64_t const> series_sorter::next_run(std::size_t length) {
  _order.resize(_events);
  _run_ends.push_back(_run_ends.back() + length);
  return _unsorted.subspan(_run_ends.back() - length, length);
}

void series_sorter::set_run(std::size_t first, std::span<std::uint32_t const> order) {
  std::ranges::transform(order, _order.begin() + first,
                         [first](std::uint32_t i) { return static_cast<std::int64_t>(first + i); });
}

ordering series_sorter::finish(host_resources const& host) {
  auto const events = static_cast<std::int64_t>(_events);
  auto const built_keys = std::move(_built_keys);  // Freed on return.
  auto kept_rows = std::move(_kept_rows);
  auto const keys = std::exchange(_unsorted, {});
  if (keys.empty()) return {events, std::move(kept_rows)};

  auto const merge = [&](std::size_t begin, std::size_t middle, std::size_t end) {
    model::merge_halves(std::span{_order}.subspan(begin, end - begin), middle - begin,
                        _order.store(), [keys](std::int64_t a, std::int64_t b) {
                          return keys[static_cast<std::size_t>(a)] <
                                 keys[static_cast<std::size_t>(b)];
                        });
  };
  auto const runs = _run_ends.size() - 1;
  for (std::size_t width = 1; width < runs; width *= 2) {
    auto const merge_runs = [&](std::size_t first, std::size_t last) {
      if (last - first > width) merge(_run_ends[first], _run_ends[first + width], _run_ends[last]);
    };
    host.for_each_slice(runs, 2 * width, merge_runs);
  }
  if (!kept_rows.empty()) {
    for (auto& index : _order) index = kept_rows[static_cast<std::size_t>(index)];
  }
  return {events, std::move(_order)};
}

}  // namespace memprof::engine
