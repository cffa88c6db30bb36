#pragma once

#include <optional>

#include "replay/selected_trace.hpp"

namespace memprof::replay {

struct found_window {
  std::optional<engine::time_range> times;  ///< Empty if no event is in the steps that were named.
  std::optional<number_range> all_steps{};  ///< The first and the last that the trace has.
  bool steps_are_inferred = false;
};

/// The part of `window` from the first to the last event of `steps`. If the file marks none, they
/// are those of its busiest selected pool that shows any, and of a GPU if possible.
found_window find_window(selected_trace const& selected, time_window const& window,
                         std::optional<number_range> steps);

/// The time of the last event, on the file's own clock.
std::optional<std::int64_t> end_ns(model::trace const& trace);

}  // namespace memprof::replay
