#include "engine/series_plan.hpp"

#include <algorithm>

#include "engine/ordering.hpp"

namespace memprof::engine {
namespace {

/// Collects searches for times, so that all are made in one call.
class time_searches {
 public:
  explicit time_searches(ordered_series& ordered) : _ordered{ordered} {}

  /// `count` is set by `run`, and must stay in place until then.
  void events_before(std::size_t series, std::int64_t time, position& count) {
    count = 0;
    if (time == INT64_MIN) return;
    _times.push_back({series, time});
    _counts.push_back(&count);
  }

  /// Those at `time` included.
  void events_until(std::size_t series, std::int64_t time, position& count) {
    count = _ordered.events(series);
    if (time != INT64_MAX) events_before(series, time + 1, count);
  }

  void run() {
    for (std::size_t i = 0; auto const count : _ordered.events_before(_times))
      *_counts[i++] = count;
  }

 private:
  ordered_series& _ordered;
  std::vector<series_time> _times;
  std::vector<position*> _counts;
};

void find_stated_times(ordered_series& ordered, std::span<series_plan> plans, query const& wanted) {
  time_searches find{ordered};
  for (std::size_t series = 0; series < plans.size(); ++series) {
    auto& plan = plans[series];
    plan.events = ordered.events(series);
    plan.moments.resize(wanted.live_sets.size());
    if (plan.events == 0) continue;

    find.events_before(series, wanted.window.from, plan.window.begin);
    find.events_until(series, wanted.window.until, plan.window.end);
    for (std::size_t i = 0; auto const [what, value] : wanted.live_sets) {
      auto& count = plan.moments[i++];
      if (what == moment::kind::after_events) count = std::clamp<position>(value, 0, plan.events);
      if (what == moment::kind::at_key) find.events_until(series, value, count);
    }
    if (!wanted.flow_cuts) continue;
    plan.flow_cuts.resize(wanted.flow_cuts->size());
    for (std::size_t i = 0; auto const time : *wanted.flow_cuts) {
      find.events_before(series, time, plan.flow_cuts[i++]);
    }
  }
  find.run();
  for (auto& plan : plans) plan.window.end = std::max(plan.window.begin, plan.window.end);
}

}  // namespace

std::vector<series_plan> plan_series(ordered_series& ordered,
                                     std::span<series_view const* const> series, order_key order,
                                     query const& wanted) {
  std::vector<series_plan> plans(series.size());
  find_stated_times(ordered, plans, wanted);

  auto const has_boxes = [&](series_plan const& plan) {
    return wanted.boxes.count > 0 && plan.window.events() > 0;
  };
  bool const boxes_are_timed = wanted.boxes.by == box_plan::unit::time;
  std::vector<series_position> needed;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    auto const& window = plans[i].window;
    if (plans[i].events > 0) needed.push_back({i, 0});
    if (has_boxes(plans[i]) && boxes_are_timed) {
      needed.insert(needed.end(), {{i, window.begin}, {i, window.end - 1}});
    }
  }
  auto const rows = ordered.rows_at(needed);
  auto next_row = [row = rows.begin()]() mutable { return static_cast<std::size_t>(*row++); };

  time_searches find{ordered};
  for (std::size_t i = 0; i < plans.size(); ++i) {
    auto& plan = plans[i];
    if (plan.events > 0) plan.first_row = next_row();
    if (!has_boxes(plan)) continue;
    if (!boxes_are_timed) {
      plan.box_cuts = even_cuts(plan.window, wanted.boxes.count);
      continue;
    }
    auto const clock = clock_of(*series[i], order);
    time_range const spanned{clock[next_row()], clock[next_row()]};
    plan.box_cuts.assign(static_cast<std::size_t>(wanted.boxes.count) + 1, plan.window.end);
    for (std::int64_t box = 0; box < wanted.boxes.count; ++box) {
      find.events_before(i, box_start(spanned, box, wanted.boxes.count),
                         plan.box_cuts[static_cast<std::size_t>(box)]);
    }
  }
  find.run();
  return plans;
}

}  // namespace memprof::engine
