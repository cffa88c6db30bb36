#include "replay/moments.hpp"

#include "replay/event_order.hpp"

namespace memprof::replay {
namespace {

/// The moment of the pool's earliest failed allocation.
std::optional<engine::moment> first_oom(model::pool const& pool, engine::time_range window) {
  auto const failed = failed_rows(pool.notices, window);
  if (failed.empty()) return std::nullopt;
  return moment_before(pool, place_of(pool.notices, failed.front()));
}

}  // namespace

void for_each_moment(selected_trace const& selected, live_options const& options,
                     std::function<void(selected_trace const&, engine::moment)> const& visit) {
  switch (options.at) {
    case live_options::moment::peak: visit(selected, engine::moment::peak()); break;
    case live_options::moment::end:
      visit(selected, engine::moment::at_time(selected.window.until));
      break;
    case live_options::moment::time:
      visit(selected, engine::moment::at_time(selected.latest(options.time)));
      break;
    case live_options::moment::event:
      visit(selected, engine::moment::after_events(options.events));
      break;
    case live_options::moment::oom:
      for (auto const* pool : selected.pools) {
        if (auto const when = first_oom(*pool, selected.window)) visit(selected.only(*pool), *when);
      }
  }
}

}  // namespace memprof::replay
