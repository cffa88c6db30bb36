#include "engine/ordering.hpp"

#include <algorithm>

#include "model/sort.hpp"

namespace memprof::engine {

std::span<std::int64_t const> clock_of(series_view const& series, order_key order) {
  return order == order_key::thread_clock ? series.thread_time : series.time;
}

series_sorter::series_sorter(series_view const& series, std::size_t index, rules const& how,
                             model::column_store& store)
    : _events{series.events.rows()},
      _kept_rows{store},
      _built_keys{store},
      _order{store},
      _scratch{store} {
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
  if (std::ranges::is_sorted(keys)) return;
  _unsorted = keys;
  _order.resize(_events);
}

void series_sorter::add_run(std::span<std::uint32_t const> order) {
  auto const first = _run_ends.back();
  std::ranges::transform(order, _order.begin() + first,
                         [first](std::uint32_t i) { return static_cast<std::int64_t>(first + i); });
  _run_ends.push_back(first + order.size());
}

void series_sorter::merge(std::size_t begin, std::size_t middle, std::size_t end) {
  auto const earlier = [keys = _unsorted](std::int64_t a, std::int64_t b) {
    return keys[static_cast<std::size_t>(a)] < keys[static_cast<std::size_t>(b)];
  };
  model::merge_halves(std::span{_order}.subspan(begin, end - begin), middle - begin, _scratch,
                      earlier);
}

ordering series_sorter::finish() && {
  auto const events = static_cast<std::int64_t>(_events);
  if (_unsorted.empty()) return {events, std::move(_kept_rows)};

  auto const runs = _run_ends.size() - 1;
  for (std::size_t width = 1; width < runs; width *= 2) {
    for (std::size_t run = 0; run + width < runs; run += 2 * width) {
      merge(_run_ends[run], _run_ends[run + width], _run_ends[std::min(run + 2 * width, runs)]);
    }
  }
  if (!_kept_rows.empty()) {
    for (auto& index : _order) index = _kept_rows[static_cast<std::size_t>(index)];
  }
  return {events, std::move(_order)};
}

}  // namespace memprof::engine
