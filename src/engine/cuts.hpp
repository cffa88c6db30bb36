#pragma once

#include <span>
#include <vector>

#include "engine/replay.hpp"

namespace memprof::engine {

/// Positions, not decreasing, that divide a series into one more range than there are cuts.
using cuts = std::vector<position>;

/// How many events come before `time`, on the clock that they are ordered by.
position events_before(ordering const& order, std::span<std::int64_t const> clock,
                       std::int64_t time);

/// How many come at or before it.
position events_until(ordering const& order, std::span<std::int64_t const> clock,
                      std::int64_t time);

/// The cuts before, between and after the boxes of `plan`, in a window that has events.
cuts box_cuts(ordering const& order, std::span<std::int64_t const> clock, windowed const& window,
              box_plan plan);

}  // namespace memprof::engine
