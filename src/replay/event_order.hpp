#pragma once

#include "replay/replayed_pool.hpp"

// One order for the events of all tables of a pool.

namespace memprof::replay {

/// A time and a position in the file: what orders the events of all series of a pool.
using place = std::pair<std::int64_t, std::int64_t>;

inline place place_of(model::event_table const& table, std::size_t row) {
  return {table.time[row], table.position[row]};
}

/// Just after the event `at` of the allocated series, or before its first.
place place_after(replayed_pool const& replayed, engine::position at);

/// The rows of the failures in the window, earliest first.
std::vector<std::size_t> failed_rows(model::event_table const& notices, engine::time_range window);

/// Whether the last thing before a failure is the end of a wait for another stream. A retry waits
/// for the device, but then asks only the driver.
bool follows_a_wait(model::pool const& pool, std::size_t failure);

/// How many rows come before each of the sorted `places`.
std::vector<std::int64_t> rows_before(model::event_table const& table,
                                      std::span<place const> places);

/// The row of each failure, earliest first, with the number of allocations and frees before it.
std::vector<std::pair<std::size_t, std::int64_t>> failure_positions(model::pool const& pool);

/// The state of a pool's allocated series just before `when`.
inline engine::moment moment_before(model::pool const& pool, place when) {
  return engine::moment::after_events(rows_before(pool.allocated, {&when, 1}).front());
}

/// A row of any table of a pool.
struct pool_event {
  model::event_table const* table = nullptr;
  std::size_t row = 0;
  engine::position at = engine::no_position;  ///< Set for an allocation or a free.

  model::event_kind kind() const { return table->kind[row]; }
  std::int64_t time() const { return table->time[row]; }
  place where() const { return place_of(*table, row); }
};

/// The events that leave the live bytes alone, in order: requests to free, changes of the reserved
/// bytes, and failures.
model::column<pool_event> other_events(replayed_pool const& replayed);

/// Calls `visit` with every event of the pool in order, whatever the window. `replayed` needs its
/// order.
void for_each_event(replayed_pool const& replayed, auto visit) {
  auto const others = other_events(replayed);
  auto const* other = others.begin();
  for (engine::position at = 0; at < replayed.answer.order.events; ++at) {
    pool_event const next{&replayed.table(), replayed.row(at), at};
    while (other != others.end() && other->where() < next.where()) visit(*other++);
    visit(next);
  }
  while (other != others.end()) visit(*other++);
}

}  // namespace memprof::replay
