#include "engine/cuts.hpp"

#include <algorithm>

namespace memprof::engine {

cuts even_cuts(windowed const& window, std::int64_t boxes) {
  // The narrow boxes come first, then those that are one event wider.
  boxes = std::min(boxes, window.events());
  auto const width = window.events() / boxes;
  auto const narrow = boxes - window.events() % boxes;
  cuts bounds;
  for (std::int64_t k = 0; k <= boxes; ++k) {
    bounds.push_back(window.begin + k * width + std::max<std::int64_t>(0, k - narrow));
  }
  return bounds;
}

std::int64_t box_start(time_range spanned, std::int64_t box, std::int64_t boxes) {
  // Rounded up, so that the first event is in the first box.
  auto const length = spanned.until - spanned.from + 1;
  return spanned.from + box * (length / boxes) + (box * (length % boxes) + boxes - 1) / boxes;
}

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
  if (plan.by == box_plan::unit::events) return even_cuts(window, plan.count);
  time_range const spanned{clock[order.row(window.begin)], clock[order.row(window.end - 1)]};
  cuts bounds;
  for (std::int64_t box = 0; box < plan.count; ++box) {
    bounds.push_back(events_before(box_start(spanned, box, plan.count)));
  }
  bounds.push_back(window.end);
  return bounds;
}

}  // namespace memprof::engine
