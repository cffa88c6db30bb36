#include "replay/steps/window.hpp"

#include "replay/column_maximum.hpp"
#include "replay/steps/inferred_steps.hpp"

namespace memprof::replay {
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

struct step_times {
  std::optional<number_range> times{};
  std::optional<number_range> all_steps{};
};

step_times marked_times(model::trace const& trace, number_range steps) {
  step_times found;
  for_each_stepped_event(trace, [&](std::int64_t step, std::int64_t time) {
    widen(found.all_steps, step);
    if (steps.first <= step && step <= steps.last) widen(found.times, time);
  });
  return found;
}

step_times inferred_times(selected_trace const& selected, number_range steps) {
  auto pools = selected.pools;
  std::ranges::stable_sort(pools, std::greater{}, [](model::pool const* pool) {
    return std::pair{pool->kind.is_gpu(), pool->allocated.rows()};
  });
  for (auto const* pool : pools) {
    inferred_steps const found{selected, *pool};
    if (found.count() > 0) return {found.times_of(steps), {{1, found.selectable()}}};
  }
  return {};
}

}  // namespace

found_window find_window(selected_trace const& selected, time_window const& window,
                         std::optional<number_range> steps) {
  engine::time_range range;
  if (window.from) range.from = selected.earliest(*window.from);
  if (window.until) range.until = selected.latest(*window.until);
  if (!steps) return {range};

  bool const are_marked = marks_steps(selected.trace);
  auto const [times, all_steps] =
      are_marked ? marked_times(selected.trace, *steps) : inferred_times(selected, *steps);
  if (!times) return {std::nullopt, all_steps, !are_marked};
  return {{{std::max(range.from, times->first), std::min(range.until, times->last)}},
          all_steps,
          !are_marked};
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

}  // namespace memprof::replay
