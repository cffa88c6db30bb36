#include "replay/curves/curves.hpp"

#include "engine/cuts.hpp"
#include "replay/curves/large_events.hpp"
#include "replay/event_order.hpp"

namespace memprof::replay {
namespace {

using curve = timeline_options::curve;
using unit = engine::box_plan::unit;

/// `box_of(index, begin, end)` gives a box that has events.
std::vector<engine::point> points_of(model::event_table const& table, engine::answer const& answer,
                                     engine::box_plan plan, model::column_store& store,
                                     auto box_of) {
  std::vector<engine::point> points;
  if (answer.window.events() == 0) return points;
  auto const cuts =
      engine::cut_finder{answer.order, table.time, store}.box_cuts(answer.window, plan);
  auto const is_empty = [&](std::size_t box) {
    return box + 1 == cuts.size() || cuts[box] == cuts[box + 1];
  };
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (is_empty(i)) continue;
    auto const [top, end_level] = box_of(i, cuts[i], cuts[i + 1]);
    points.push_back(top);
    auto const last = cuts[i + 1] - 1;
    if (last != top.at && is_empty(i + 1)) points.push_back({last, end_level});
  }
  return points;
}

std::vector<sample> outline(selected_trace const& selected, model::event_table const& table,
                            engine::answer const& answer, engine::box_plan plan,
                            std::int64_t start_bytes) {
  std::vector<sample> samples;
  auto const box_of = [&](std::size_t box, auto... /*edges*/) { return answer.boxes[box]; };
  for (auto const [at, level] : points_of(table, answer, plan, selected.store, box_of)) {
    selected.store.pace();
    samples.push_back(
        {selected.trace.clock_ns(table.time[answer.order.row(at)]), start_bytes + level});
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

open_curve allocated_curve(selected_trace const& selected, timeline_options const& options) {
  large_events const kept{selected, options.min_bytes};
  auto const plan = boxes_for(kept.narrowed.pools.front()->allocated, options.samples);
  auto const replayed =
      replay_pool(kept.narrowed, *kept.narrowed.pools.front(), {.boxes = plan, .order = true});
  return {replayed.bytes(replayed.answer.window.start_level),
          outline(selected, replayed.table(), replayed.answer, plan, replayed.start_bytes)};
}

open_curve reserved_curve(selected_trace const& selected, std::size_t samples) {
  auto const& pool = *selected.pools.front();
  bool const is_stated = !pool.stats.reserved.empty();
  auto const plan = boxes_for(is_stated ? pool.allocated : pool.reserved, samples);
  auto const replayed = replay_reserved(selected, pool, plan);
  if (!replayed) return {};
  auto const& [table, answer, start_bytes] = *replayed;
  open_curve found{start_bytes + answer.window.start_level,
                   outline(selected, *table, answer, plan, start_bytes)};
  if (is_stated && answer.window.begin == 0) found.start_bytes.reset();
  auto const repeats = std::ranges::unique(found.samples, {}, &sample::bytes);
  found.samples.erase(repeats.begin(), repeats.end());
  return found;
}

open_curve chosen_curve(selected_trace const& selected, timeline_options const& options) {
  if (options.which == curve::allocated) return allocated_curve(selected, options);
  if (options.which == curve::reserved) return reserved_curve(selected, options.samples);
  auto running_peak = sample_timelines(selected, options);
  if (running_peak.empty()) return {};
  return {std::nullopt, std::move(running_peak.front().samples)};
}

/// The part of the window in which anything happens to any pool; else the window's start.
number_range active_times(selected_trace const& selected) {
  engine::time_range all{INT64_MAX, INT64_MIN};
  for (auto const& pool : selected.trace.pools) {
    for (auto const* table : {&pool.allocated, &pool.reserved, &pool.notices}) {
      for (auto const time : table->time) {
        all = {std::min(all.from, time), std::max(all.until, time)};
      }
    }
  }
  auto const from = std::max(all.from, selected.window.from);
  auto const until = std::min(all.until, selected.window.until);
  if (from > until) return {selected.start_ns(), selected.start_ns()};
  return {selected.trace.clock_ns(from), selected.trace.clock_ns(until)};
}

}  // namespace

engine::box_plan boxes_for(model::event_table const& table, std::size_t samples) {
  if (samples == 0 || table.rows() <= samples) return {unit::events, INT64_MAX};
  return {unit::time, static_cast<std::int64_t>(samples)};
}

std::vector<engine::point> outline_points(replayed_pool const& replayed, engine::box_plan plan) {
  auto const& answer = replayed.answer;
  return points_of(replayed.table(), answer, plan, *replayed.store,
                   [&](std::size_t /*box*/, auto begin, auto end) {
                     auto const* const levels = answer.levels.data();
                     auto const* const top = std::max_element(levels + begin, levels + end);
                     return engine::box{{top - levels, *top}, levels[end - 1]};
                   });
}

std::vector<sample> reserved_outline(selected_trace const& selected, std::size_t samples) {
  return reserved_curve(selected, samples).between({selected.start_ns(), selected.start_ns()});
}

std::vector<pool_curves> find_curves(selected_trace const& selected,
                                     timeline_options const& options) {
  std::vector<pool_curves> pools;
  auto const times = active_times(selected);
  for (auto const* pool : selected.pools) {
    auto const one = selected.only(*pool);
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
    for (auto const row : failed_rows(notices, selected.window)) {
      auto& oom = found.ooms.emplace_back();
      oom.time_ns = selected.trace.clock_ns(notices.time[row]);
      if (notices.requested[row] > 0) oom.bytes = notices.requested[row];
      oom.site = selected.namer.site(notices.site[row]);
    }
  }
  return pools;
}

}  // namespace memprof::replay
