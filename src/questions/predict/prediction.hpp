#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// What the allocator may take of a device.
struct room {
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> headroom;
};

/// What the user gave. Else the room that the run had when it died, or else its device's.
room room_for(run const& changed, std::optional<std::int64_t> capacity,
              std::optional<std::int64_t> headroom);

bool needs_layers(run_changes const& changes);

/// @throws usage_error
run with_changes(run changed, run_changes const& changes);

/// Quicker than the whole need.
std::optional<bool> fits(run const& changed, std::int64_t limit);

estimated_need need_of(run const& changed, std::optional<std::int64_t> limit);

/// All but what only `--vary` tells.
prediction describe(run const& changed, run_changes const& changes, room const& given);

}  // namespace memprof::questions::predict
