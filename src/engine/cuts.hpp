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

/// The cuts between the boxes of `plan`, in a series that has events.
cuts box_cuts(ordering const& order, std::span<std::int64_t const> clock, box_plan plan);

}  // namespace memprof::engine
