#pragma once

#include <string_view>

#include "memprof/options.hpp"

// Standard error, which messages share with the progress bar.

namespace memprof::cli {

/// Prints one line.
void tell(std::string_view message);

bool can_show_progress();
/// Shows nothing in the first half second, and clears the bar at the end.
void show_progress(progress const& state);

}  // namespace memprof::cli
