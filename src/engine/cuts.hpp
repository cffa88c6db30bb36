#pragma once

#include <span>
#include <vector>

#include "engine/replay.hpp"

namespace memprof::engine {

/// Positions, not decreasing, that divide a series into one more range than there are cuts.
using cuts = std::vector<position>;

/// Finds times in a series, on the clock that it is ordered by.
struct cut_finder {
  ordering const& order;
  std::span<std::int64_t const> clock;
  model::column_store& store;

  position events_before(std::int64_t time) const;
  /// Those at `time` included.
  position events_until(std::int64_t time) const;
  /// The cuts before, between and after the boxes of `plan`, in a window that has events.
  cuts box_cuts(windowed const& window, box_plan plan) const;
};

}  // namespace memprof::engine
