#include "analysis/other_series.hpp"

#include <algorithm>

#include "analysis/questions.hpp"

namespace memprof::analysis {
namespace {

using curve = timeline_options::curve;

std::vector<sample> reserved_samples(subject const& asked, model::pool const& pool,
                                     std::size_t wanted) {
  auto const limit =
      wanted == 0 ? std::size_t{INT64_MAX} : std::min<std::size_t>(wanted, INT64_MAX);
  auto const replayed = replay_reserved(
      asked, pool, {engine::box_plan::unit::events, static_cast<std::int64_t>(limit)});
  if (!replayed) return {};
  auto const& answer = replayed->answer;
  auto const& table = *replayed->table;
  auto const start = replayed->start_bytes;
  auto const first = start + answer.window.start_level;
  if (answer.boxes.empty()) return {{asked.start_ns(), first}};

  auto const time_of = [&](engine::position at) {
    asked.store.pace();
    return asked.trace.clock_ns(table.time[answer.order.row(at)]);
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
std::vector<pool_timeline> sample_levels(subject const& asked, timeline_options const& options) {
  if (options.which == curve::peak_allocated) return sample_timelines(asked, options);
  std::vector<pool_timeline> timelines;
  timelines.reserve(asked.pools.size());
  for (auto const* pool : asked.pools) {
    timelines.push_back({pool->name, reserved_samples(asked, *pool, options.samples)});
  }
  return timelines;
}

/// Each pool's highest level before the window.
std::vector<std::int64_t> earlier_peaks(subject const& asked, timeline_options options) {
  std::vector<std::int64_t> peaks(asked.pools.size());
  if (asked.window.from == INT64_MIN) return peaks;
  model::problem_counts counted_already;
  options.samples = 1;
  auto before = asked.counting_into(counted_already);
  before.window = {.until = asked.window.from - 1};
  auto const earlier = sample_levels(before, options);
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    if (!earlier[i].samples.empty()) peaks[i] = earlier[i].samples.front().bytes;
  }
  return peaks;
}

}  // namespace

std::optional<reserved_levels> replay_reserved(subject const& asked, model::pool const& pool,
                                               engine::box_plan boxes) {
  engine::query const wanted{.boxes = boxes, .order = true, .window = asked.window};
  if (pool.stats.reserved.empty()) {
    series const reserved{&pool, &pool.reserved};
    auto answer = std::move(replay_series(asked, {&reserved, 1}, wanted).front());
    auto const start = reserved_start(pool, answer);
    if (!start) return std::nullopt;
    return reserved_levels{&pool.reserved, std::move(answer), *start};
  }
  model::column<std::int64_t> stated{asked.store};
  stated.assign(pool.allocated.rows(), 0);
  std::ranges::copy(pool.stats.reserved.stored(), stated.begin());
  auto view = view_of(pool.allocated);
  view.events.counter = stated;
  engine::rules const how{.pairs = engine::pairing::none, .levels = engine::level_source::counter};
  return reserved_levels{&pool.allocated, std::move(asked.replay({&view, 1}, how, wanted).front())};
}

std::optional<std::int64_t> awaiting_free_start(model::pool const& pool,
                                                engine::answer const& answer) {
  if (!pool.tracks_awaiting_free) return std::nullopt;
  std::int64_t end = 0;
  for (auto const& segment :
       pool.final_segments ? *pool.final_segments : std::span<model::final_segment const>{}) {
    for (auto const& block : segment.blocks) {
      if (block.state == model::final_block::status::awaiting_free) end += block.requested;
    }
  }
  return std::max(answer.counts.older_bytes, end - answer.end_level);
}

std::vector<pool_timeline> sample_other_curve(subject const& asked,
                                              timeline_options const& options) {
  auto timelines = sample_levels(asked, options);
  if (options.which != curve::reserved) {
    // Each sample is the top of its box, so the running maximum misses nothing.
    for (std::size_t i = 0; auto peak : earlier_peaks(asked, options)) {
      peak = std::max(peak, first_peak(*asked.pools[i], options.which));
      for (auto& point : timelines[i++].samples) point.bytes = peak = std::max(peak, point.bytes);
    }
  }
  std::erase_if(timelines, [](pool_timeline const& each) { return each.samples.empty(); });
  return timelines;
}

std::vector<replayed_pool> replay_unpaired(subject const& asked, engine::query const& wanted,
                                           sites_options const& options) {
  std::vector<replayed_pool> pools;
  std::vector<engine::series_view> views;
  pools.reserve(asked.pools.size());
  for (auto const* pool : asked.pools) {
    auto const& table = options.reserved ? pool->reserved : pool->allocated;
    auto& replayed = pools.emplace_back(asked, *pool, options.rows.by);
    if (options.reserved) replayed.groups = {asked.namer, table, options.rows.by, asked.store};
    views.push_back(view_of(table, replayed.groups.groups()));
  }
  auto answers = asked.replay(views, {.pairs = engine::pairing::none}, wanted);
  for (std::size_t i = 0; i < pools.size(); ++i) pools[i].answer = std::move(answers[i]);
  return pools;
}

}  // namespace memprof::analysis
