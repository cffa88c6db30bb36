#include "replay/event_order.hpp"

#include <numeric>

#include "model/sort.hpp"

namespace memprof::replay {

place place_after(replayed_pool const& replayed, engine::position at) {
  if (replayed.answer.order.events == 0) return {INT64_MAX, INT64_MAX};
  auto after = place_of(replayed.table(), replayed.row(std::max<engine::position>(at, 0)));
  if (at != engine::no_position) ++after.second;
  return after;
}

std::vector<std::size_t> failed_rows(model::event_table const& notices, engine::time_range window) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < notices.rows(); ++row) {
    if (notices.kind[row] == model::event_kind::oom && window.contains(notices.time[row])) {
      rows.push_back(row);
    }
  }
  std::ranges::sort(rows, {}, [&](std::size_t row) { return place_of(notices, row); });
  return rows;
}

std::vector<std::int64_t> rows_before(model::event_table const& table,
                                      std::span<place const> places) {
  std::vector<std::int64_t> rows(places.size() + 1);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    auto const next = std::ranges::upper_bound(places, place_of(table, row));
    ++rows[static_cast<std::size_t>(next - places.begin())];
  }
  rows.pop_back();
  std::partial_sum(rows.begin(), rows.end(), rows.begin());
  return rows;
}

std::vector<std::pair<std::size_t, std::int64_t>> failure_positions(model::pool const& pool) {
  auto const rows = failed_rows(pool.notices, {});
  if (rows.empty()) return {};
  std::vector<place> places(rows.size());
  std::ranges::transform(rows, places.begin(),
                         [&](auto row) { return place_of(pool.notices, row); });
  std::vector<std::pair<std::size_t, std::int64_t>> found(rows.size());
  std::ranges::transform(rows, rows_before(pool.allocated, places), found.begin(),
                         [](auto row, auto events) { return std::pair{row, events}; });
  return found;
}

model::column<pool_event> other_events(replayed_pool const& replayed) {
  auto const& pool = *replayed.pool;
  model::column<pool_event> others{*replayed.store};
  for (auto const* table : {&pool.awaiting_free, &pool.reserved, &pool.notices}) {
    for (std::size_t row = 0; row < table->rows(); ++row) {
      // A free that ends a wait is in the allocated series too.
      auto const kind = table->kind[row];
      if (kind != model::event_kind::free && kind != model::event_kind::mark)
        others.push_back({table, row});
    }
  }
  model::stable_sort(others, {}, &pool_event::where);
  return others;
}

bool follows_a_wait(model::pool const& pool, std::size_t failure) {
  auto const& waits = pool.awaiting_free;
  auto const position = pool.notices.position[failure];
  auto const last_before = [&](model::event_table const& table) {
    return std::ranges::lower_bound(table.position, position) - table.position.begin() - 1;
  };
  auto const event = last_before(pool.allocated);
  if (event < 0 || opens_block(pool.allocated.kind.data()[event])) return false;
  // A wait that is asked for and ends with nothing between shows only by its stack.
  auto const site = pool.allocated.site.data()[event];
  if (site != 0 && site == pool.notices.site[failure]) return true;
  auto const wait = last_before(waits);
  return wait >= 0 && waits.position.data()[wait] == pool.allocated.position.data()[event];
}

}  // namespace memprof::replay
