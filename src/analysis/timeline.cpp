#include <algorithm>

#include "analysis/large_events.hpp"
#include "analysis/pool_replay.hpp"
#include "analysis/questions.hpp"

namespace memprof::analysis {

std::vector<pool_timeline> sample_timelines(subject const& asked, timeline_options const& options) {
  auto const limit = options.samples == 0 ? std::size_t{INT64_MAX}
                                          : std::min<std::size_t>(options.samples, INT64_MAX);
  engine::query const wanted{
      .boxes = {engine::box_plan::unit::events, static_cast<std::int64_t>(limit)},
      .order = options.samples == 0};
  std::vector<pool_timeline> timelines;
  large_events const kept{asked, options.min_bytes};
  for (auto const& replayed : replay_pools(kept.narrowed, wanted)) {
    auto& samples = timelines.emplace_back(pool_timeline{replayed.pool->name, {}}).samples;
    auto boxes = std::span{replayed.answer.boxes};
    auto const& window = replayed.answer.window;
    auto const add = [&](engine::point point) {
      auto const time = window.events() > 0 ? replayed.time_ns(point.at) : std::nullopt;
      samples.push_back({time.value_or(asked.start_ns()), replayed.bytes(point.level)});
    };
    // The start belongs to the first box, and shows if that box never rises above it.
    bool const one_per_event = boxes.size() < limit;
    if (boxes.empty() || boxes.front().top.level < window.start_level + (one_per_event ? 0 : 1)) {
      add({window.begin - 1, window.start_level});
      if (!one_per_event) boxes = boxes.subspan(1);
    }
    for (auto const& box : boxes) add(box.top);
  }
  return timelines;
}

}  // namespace memprof::analysis
