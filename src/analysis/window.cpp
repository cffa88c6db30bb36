#include "analysis/window.hpp"

#include <algorithm>

#include "analysis/column_maximum.hpp"

namespace memprof::analysis {
namespace {

void widen(std::optional<number_range>& range, std::int64_t value) {
  range = range ? number_range{std::min(range->first, value), std::max(range->last, value)}
                : number_range{value, value};
}

void for_each_stepped_event(model::trace const& trace, auto visit) {
  for (auto const& pool : trace.pools) {
    for (auto const* table : {&pool.allocated, &pool.notices}) {
      for (std::size_t row = 0; auto const step : table->step.stored()) {
        if (step != model::no_step) visit(step, table->time[row]);
        ++row;
      }
    }
  }
}

}  // namespace

std::optional<engine::time_range> find_window(subject const& asked, time_window const& window,
                                              std::optional<number_range> steps) {
  engine::time_range range;
  if (window.from) range.from = asked.earliest(*window.from);
  if (window.until) range.until = asked.latest(*window.until);
  if (!steps) return range;
  std::optional<number_range> times;
  for_each_stepped_event(asked.trace, [&](std::int64_t step, std::int64_t time) {
    if (steps->first <= step && step <= steps->last) widen(times, time);
  });
  if (!times) return std::nullopt;
  return {{std::max(range.from, times->first), std::min(range.until, times->last)}};
}

std::optional<number_range> recorded_steps(model::trace const& trace) {
  std::optional<number_range> steps;
  for_each_stepped_event(trace,
                         [&](std::int64_t step, std::int64_t /*time*/) { widen(steps, step); });
  return steps;
}

std::optional<std::int64_t> end_ns(model::trace const& trace) {
  auto last = INT64_MIN;
  for (auto const& pool : trace.pools) {
    for (auto const* table : {&pool.allocated, &pool.notices}) {
      last = std::max(last, column_maximum(table->time));
    }
  }
  return last == INT64_MIN ? std::nullopt : std::optional{trace.clock_ns(last)};
}

}  // namespace memprof::analysis
