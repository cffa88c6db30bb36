#include "replay/steps/inferred_steps.hpp"

#include "replay/steps/steps.hpp"

namespace memprof::replay {

bool marks_steps(model::trace const& trace) {
  return std::ranges::any_of(trace.pools, [](model::pool const& pool) {
    return !pool.allocated.step.empty() || !pool.notices.step.empty();
  });
}

inferred_steps::inferred_steps(selected_trace const& selected, model::pool const& pool)
    : _steps{selected.store} {
  if (!why_no_steps(selected, pool).empty()) return;
  model::problem_counts counted_later;
  auto whole = selected.counting_into(counted_later);
  whole.window = {};
  auto const replayed = replay_pool(whole, pool, {.levels = true});
  auto const& table = replayed.table();
  auto const found = find_steps(replayed);
  for (engine::position begin = 0; auto const end : found.ends) {
    auto const last = replayed.row(end - 1);
    _steps.push_back({table.time[replayed.row(begin)], table.time[last], table.position[last]});
    begin = end;
  }
  if (_steps.empty()) return;
  auto const& last = _steps[_steps.size() - 1];
  auto const failures = failed_rows(pool.notices, {.from = last.last_time + 1});
  if (!failures.empty()) _rest_begins = pool.notices.time[failures.front()];
  if (auto const next = found.ends[found.ends.size() - 1]; next < replayed.answer.order.events) {
    _rest_begins = std::min(_rest_begins.value_or(INT64_MAX), table.time[replayed.row(next)]);
  }
}

std::int64_t inferred_steps::step_at(place when) const {
  if (_steps.empty()) return model::no_step;
  auto const* const step = std::ranges::lower_bound(
      _steps, when, {}, [](extent each) { return place{each.last_time, each.last_position}; });
  return step == _steps.end() ? after_last : step - _steps.begin() + 1;
}

std::optional<number_range> inferred_steps::times_of(number_range steps) const {
  auto const first = std::max<std::int64_t>(steps.first, 1);
  auto const last = std::min(steps.last, selectable());
  if (first > last) return std::nullopt;
  return {{first > count() ? *_rest_begins : _steps.data()[first - 1].first_time,
           last > count() ? INT64_MAX : _steps.data()[last - 1].last_time}};
}

}  // namespace memprof::replay
