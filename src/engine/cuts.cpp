#include "engine/cuts.hpp"

#include <algorithm>

namespace memprof::engine {

position events_before(ordering const& order, std::span<std::int64_t const> clock,
                       std::int64_t time) {
  position low = 0;
  for (position high = order.events; low < high;) {
    auto const middle = low + (high - low) / 2;
    if (clock[order.row(middle)] < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

cuts box_cuts(ordering const& order, std::span<std::int64_t const> clock, box_plan plan) {
  cuts between;
  if (plan.by == box_plan::unit::events) {
    // The narrow boxes come first, then those that are one event wider.
    auto const boxes = std::min(plan.count, order.events);
    auto const width = order.events / boxes;
    auto const narrow = boxes - order.events % boxes;
    for (std::int64_t k = 1; k < boxes; ++k) {
      between.push_back(k * width + std::max<std::int64_t>(0, k - narrow));
    }
    return between;
  }
  auto const first = clock[order.row(0)];
  auto const length = clock[order.row(order.events - 1)] - first + 1;
  for (std::int64_t k = 1; k < plan.count; ++k) {
    // Rounded up, so that the first event is in the first box.
    auto const offset =
        k * (length / plan.count) + (k * (length % plan.count) + plan.count - 1) / plan.count;
    between.push_back(events_before(order, clock, first + offset));
  }
  return between;
}

}  // namespace memprof::engine
