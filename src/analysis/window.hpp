#pragma once

#include <optional>

#include "analysis/subject.hpp"

namespace memprof::analysis {

/// The part of `window` from the first to the last event of `steps`; empty if no event is in those.
std::optional<engine::time_range> find_window(subject const& asked, time_window const& window,
                                              std::optional<number_range> steps);

/// The first and the last step that any event is in.
std::optional<number_range> recorded_steps(model::trace const& trace);

/// The time of the last event, on the file's own clock.
std::optional<std::int64_t> end_ns(model::trace const& trace);

}  // namespace memprof::analysis
