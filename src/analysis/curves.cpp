#include "analysis/curves.hpp"

#include <algorithm>

#include "analysis/large_events.hpp"
#include "analysis/memory_states.hpp"
#include "analysis/other_series.hpp"
#include "engine/cuts.hpp"

namespace memprof::analysis {
namespace {

using curve = timeline_options::curve;
using unit = engine::box_plan::unit;

/// Boxes of time, since one of events would draw its top across any pause that it spans.
engine::box_plan boxes_for(model::event_table const& table, std::size_t samples) {
  if (samples == 0 || table.rows() <= samples) return {unit::events, INT64_MAX};
  return {unit::time, static_cast<std::int64_t>(samples)};
}

std::vector<sample> outline(subject const& asked, model::event_table const& table,
                            engine::answer const& answer, engine::box_plan plan,
                            std::int64_t start_bytes) {
  std::vector<sample> samples;
  for (auto const [at, level] : outline_points(table, answer, plan, asked.store)) {
    asked.store.pace();
    samples.push_back(
        {asked.trace.clock_ns(table.time[answer.order.row(at)]), start_bytes + level});
  }
  return samples;
}

/// A curve whose first level has yet to be given a time.
struct open_curve {
  std::optional<std::int64_t> start_bytes;
  std::vector<sample> samples;

  std::vector<sample> between(number_range times) && {
    if (start_bytes) samples.insert(samples.begin(), {times.first, *start_bytes});
    if (!samples.empty() && samples.back().time_ns < times.last) {
      samples.push_back({times.last, samples.back().bytes});
    }
    return std::move(samples);
  }
};

open_curve allocated_curve(subject const& asked, timeline_options const& options) {
  large_events const kept{asked, options.min_bytes};
  auto const plan = boxes_for(kept.narrowed.pools.front()->allocated, options.samples);
  auto const pools = replay_pools(kept.narrowed, {.boxes = plan, .order = true});
  auto const& replayed = pools.front();
  return {replayed.bytes(replayed.answer.window.start_level),
          outline(asked, replayed.table(), replayed.answer, plan, replayed.start_bytes)};
}

open_curve reserved_curve(subject const& asked, std::size_t samples) {
  auto const& pool = *asked.pools.front();
  bool const is_stated = !pool.stats.reserved.empty();
  auto const plan = boxes_for(is_stated ? pool.allocated : pool.reserved, samples);
  auto const replayed = replay_reserved(asked, pool, plan);
  if (!replayed) return {};
  auto const& [table, answer, start_bytes] = *replayed;
  open_curve found{start_bytes + answer.window.start_level,
                   outline(asked, *table, answer, plan, start_bytes)};
  if (is_stated && answer.window.begin == 0) found.start_bytes.reset();
  auto const repeats = std::ranges::unique(found.samples, {}, &sample::bytes);
  found.samples.erase(repeats.begin(), repeats.end());
  return found;
}

open_curve chosen_curve(subject const& asked, timeline_options const& options) {
  if (options.which == curve::allocated) return allocated_curve(asked, options);
  if (options.which == curve::reserved) return reserved_curve(asked, options.samples);
  auto running_peak = sample_other_curve(asked, options);
  if (running_peak.empty()) return {};
  return {std::nullopt, std::move(running_peak.front().samples)};
}

/// The part of the window in which anything happens to any pool; else the window's start.
number_range active_times(subject const& asked) {
  engine::time_range all{INT64_MAX, INT64_MIN};
  for (auto const& pool : asked.trace.pools) {
    for (auto const* table : {&pool.allocated, &pool.reserved, &pool.notices}) {
      for (auto const time : table->time) {
        all = {std::min(all.from, time), std::max(all.until, time)};
      }
    }
  }
  auto const from = std::max(all.from, asked.window.from);
  auto const until = std::min(all.until, asked.window.until);
  if (from > until) return {asked.start_ns(), asked.start_ns()};
  return {asked.trace.clock_ns(from), asked.trace.clock_ns(until)};
}

}  // namespace

std::vector<engine::point> outline_points(model::event_table const& table,
                                          engine::answer const& answer, engine::box_plan plan,
                                          model::column_store& store) {
  std::vector<engine::point> points;
  if (answer.boxes.empty()) return points;
  auto const cuts =
      engine::cut_finder{answer.order, table.time, store}.box_cuts(answer.window, plan);
  auto const is_empty = [&](std::size_t box) {
    return box == answer.boxes.size() || cuts[box] == cuts[box + 1];
  };
  for (std::size_t i = 0; i < answer.boxes.size(); ++i) {
    if (is_empty(i)) continue;
    auto const& [top, end_level] = answer.boxes[i];
    points.push_back(top);
    auto const last = cuts[i + 1] - 1;
    if (last != top.at && is_empty(i + 1)) points.push_back({last, end_level});
  }
  return points;
}

std::vector<sample> reserved_outline(subject const& asked, std::size_t samples) {
  return reserved_curve(asked, samples).between({asked.start_ns(), asked.start_ns()});
}

std::vector<pool_curves> find_curves(subject const& asked, timeline_options const& options) {
  std::vector<pool_curves> pools;
  auto const times = active_times(asked);
  for (auto const* pool : asked.pools) {
    auto const one = asked.only(*pool);
    auto levels = chosen_curve(one, options).between(times);
    if (levels.empty()) continue;

    auto& found = pools.emplace_back();
    found.name = pool->name;
    found.peak = std::ranges::max(levels, {}, &sample::bytes);
    found.levels = std::move(levels);
    found.capacity_bytes = pool->capacity;
    if (options.which == curve::allocated) {
      found.reserved = reserved_curve(one, options.samples).between(times);
    }
    auto const& notices = pool->notices;
    for (auto const row : failed_rows(notices, asked.window)) {
      auto& oom = found.ooms.emplace_back();
      oom.time_ns = asked.trace.clock_ns(notices.time[row]);
      if (notices.requested[row] > 0) oom.bytes = notices.requested[row];
      oom.site = asked.namer.site(notices.site[row]);
    }
  }
  return pools;
}

}  // namespace memprof::analysis
