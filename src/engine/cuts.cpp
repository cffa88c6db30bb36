#include "engine/cuts.hpp"

#include <algorithm>

namespace memprof::engine {

position cut_finder::events_before(std::int64_t time) const {
  position low = 0;
  for (position high = order.events; low < high;) {
    store.pace();
    auto const middle = low + (high - low) / 2;
    if (clock[order.row(middle)] < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

position cut_finder::events_until(std::int64_t time) const {
  return time == INT64_MAX ? order.events : events_before(time + 1);
}

cuts cut_finder::box_cuts(windowed const& window, box_plan plan) const {
  cuts bounds{window.begin};
  if (plan.by == box_plan::unit::events) {
    // The narrow boxes come first, then those that are one event wider.
    auto const boxes = std::min(plan.count, window.events());
    auto const width = window.events() / boxes;
    auto const narrow = boxes - window.events() % boxes;
    for (std::int64_t k = 1; k < boxes; ++k) {
      bounds.push_back(window.begin + k * width + std::max<std::int64_t>(0, k - narrow));
    }
  } else {
    auto const first = clock[order.row(window.begin)];
    auto const length = clock[order.row(window.end - 1)] - first + 1;
    for (std::int64_t k = 1; k < plan.count; ++k) {
      // Rounded up, so that the first event is in the first box.
      auto const offset =
          k * (length / plan.count) + (k * (length % plan.count) + plan.count - 1) / plan.count;
      bounds.push_back(events_before(first + offset));
    }
  }
  bounds.push_back(window.end);
  return bounds;
}

}  // namespace memprof::engine
