#pragma once

#include <span>
#include <vector>

#include "engine/replay.hpp"

namespace memprof::engine {

/// Positions, not decreasing, that divide a series into one more range than there are cuts.
using cuts = std::vector<position>;

/// The cuts before, between and after at most `boxes` boxes of about equal length, in a window
/// that has events.
cuts even_cuts(windowed const& window, std::int64_t boxes);

/// The first time in a `box`, of `boxes` that divide the `spanned` time evenly.
std::int64_t box_start(time_range spanned, std::int64_t box, std::int64_t boxes);

/// Finds times in a series whose whole order is known, on the clock that it is ordered by.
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
