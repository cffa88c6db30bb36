#include "replay/curves/curves.hpp"
#include "replay/series.hpp"

namespace memprof::replay {
namespace {}  // namespace

std::optional<reserved_levels> replay_reserved(selected_trace const& selected,
                                               model::pool const& pool, engine::box_plan boxes) {
  engine::query const wanted{.boxes = boxes, .order = true, .window = selected.window};
  if (pool.stats.reserved.empty()) {
    series const reserved{&pool, &pool.reserved};
    auto answer = std::move(replay_series(selected, {&reserved, 1}, wanted).front());
    auto const start = reserved_start(pool, answer);
    if (!start) return std::nullopt;
    return reserved_levels{&pool.reserved, std::move(answer), *start};
  }
  model::column<std::int64_t> stated{selected.store};
  stated.assign(pool.allocated.rows(), 0);
  std::ranges::copy(pool.stats.reserved.stored(), stated.begin());
  auto view = view_of(pool.allocated);
  view.events.counter = stated;
  engine::rules const how{.pairs = engine::pairing::none, .levels = engine::level_source::counter};
  return reserved_levels{&pool.allocated,
                         std::move(selected.run_engine({&view, 1}, how, wanted).front())};
}

}  // namespace memprof::replay
