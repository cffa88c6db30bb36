#include "replay/doubt/doubts.hpp"
#include "replay/event_order.hpp"

namespace memprof::replay {

bool is_ended_by_oom(model::pool const& pool, engine::time_range window) {
  auto const failures = failed_rows(pool.notices, {});
  if (failures.empty() || !window.contains(pool.notices.time[failures.back()])) return false;

  // A handler that logs or tells the other ranks also allocates, but only a few small tensors.
  constexpr std::int64_t handler_bytes = std::int64_t{1} << 20;
  auto const request = pool.notices.requested[failures.back()];
  auto const enough = request > 0 ? std::min(request, handler_bytes) : handler_bytes;
  auto const failure = place_of(pool.notices, failures.back());
  auto const& table = pool.allocated;
  std::int64_t later_bytes = 0;
  for (auto row = table.rows(); row-- > 0 && later_bytes < enough;) {
    table.time.store().pace();
    if (opens_block(table.kind[row]) && place_of(table, row) > failure) {
      later_bytes += table.size[row];
    }
  }
  return later_bytes < enough;
}

}  // namespace memprof::replay
