#include "replay/curves/curves.hpp"
#include "replay/curves/large_events.hpp"

namespace memprof::replay {
namespace {

std::vector<pool_timeline> sample_allocated(selected_trace const& selected,
                                            timeline_options const& options) {
  auto const limit = options.samples == 0 ? std::size_t{INT64_MAX}
                                          : std::min<std::size_t>(options.samples, INT64_MAX);
  engine::query const wanted{
      .boxes = {engine::box_plan::unit::events, static_cast<std::int64_t>(limit)},
      .order = options.samples == 0};
  std::vector<pool_timeline> timelines;
  large_events const kept{selected, options.min_bytes};
  for (auto const& replayed : replay_pools(kept.narrowed, wanted)) {
    auto& samples = timelines.emplace_back(pool_timeline{replayed.pool->name, {}}).samples;
    auto boxes = std::span{replayed.answer.boxes};
    auto const& window = replayed.answer.window;
    auto const add = [&](engine::point point) {
      auto const time = window.events() > 0 ? replayed.time_ns(point.at) : std::nullopt;
      samples.push_back({time.value_or(selected.start_ns()), replayed.bytes(point.level)});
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

using curve = timeline_options::curve;

std::vector<sample> reserved_samples(selected_trace const& selected, model::pool const& pool,
                                     std::size_t wanted) {
  auto const limit =
      wanted == 0 ? std::size_t{INT64_MAX} : std::min<std::size_t>(wanted, INT64_MAX);
  auto const replayed = replay_reserved(
      selected, pool, {engine::box_plan::unit::events, static_cast<std::int64_t>(limit)});
  if (!replayed) return {};
  auto const& answer = replayed->answer;
  auto const& table = *replayed->table;
  auto const start = replayed->start_bytes;
  auto const first = start + answer.window.start_level;
  if (answer.boxes.empty()) return {{selected.start_ns(), first}};

  auto const time_of = [&](engine::position at) {
    selected.store.pace();
    return selected.trace.clock_ns(table.time[answer.order.row(at)]);
  };
  std::vector<sample> samples;
  samples.reserve(answer.boxes.size() + 1);
  for (auto const& box : answer.boxes) {
    samples.push_back({time_of(box.top.at), start + box.top.level});
  }
  if (samples.front().bytes < first) {  // The start belongs to the first box.
    if (samples.size() < limit) samples.insert(samples.begin(), sample{});
    samples.front() = {time_of(answer.window.begin), first};
  }
  return samples;
}

/// The allocator's own peak, which may be older than the trace, if the file has it.
std::int64_t first_peak(model::pool const& pool, curve which) {
  if (which == curve::peak_reserved) return pool.stats.first_peak_reserved.value_or(0);
  auto const stated = pool.stats.lifetime_peak.stored();
  return stated.empty() ? 0 : std::ranges::min(stated);
}

/// One for each pool, even if it has no samples.
std::vector<pool_timeline> sample_levels(selected_trace const& selected,
                                         timeline_options const& options) {
  if (options.which == curve::peak_allocated) return sample_allocated(selected, options);
  std::vector<pool_timeline> timelines;
  timelines.reserve(selected.pools.size());
  for (auto const* pool : selected.pools) {
    timelines.push_back({pool->name, reserved_samples(selected, *pool, options.samples)});
  }
  return timelines;
}

/// Each pool's highest level before the window.
std::vector<std::int64_t> earlier_peaks(selected_trace const& selected, timeline_options options) {
  std::vector<std::int64_t> peaks(selected.pools.size());
  if (selected.window.from == INT64_MIN) return peaks;
  model::problem_counts counted_already;
  options.samples = 1;
  auto before = selected.counting_into(counted_already);
  before.window = {.until = selected.window.from - 1};
  auto const earlier = sample_levels(before, options);
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    if (!earlier[i].samples.empty()) peaks[i] = earlier[i].samples.front().bytes;
  }
  return peaks;
}

}  // namespace

std::vector<pool_timeline> sample_timelines(selected_trace const& selected,
                                            timeline_options const& options) {
  if (options.which == curve::allocated) return sample_allocated(selected, options);
  auto timelines = sample_levels(selected, options);
  if (options.which != curve::reserved) {
    // Each sample is the top of its box, so the running maximum misses nothing.
    for (std::size_t i = 0; auto peak : earlier_peaks(selected, options)) {
      peak = std::max(peak, first_peak(*selected.pools[i], options.which));
      for (auto& point : timelines[i++].samples) point.bytes = peak = std::max(peak, point.bytes);
    }
  }
  std::erase_if(timelines, [](pool_timeline const& each) { return each.samples.empty(); });
  return timelines;
}

}  // namespace memprof::replay
