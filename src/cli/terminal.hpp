#pragma once

#include <string_view>

#include "memprof/options.hpp"
#include "render/text/style.hpp"

// Standard error, which messages share with the progress bar; and what no terminal may be sent.

namespace memprof::cli {

/// Prints one line.
void tell(std::string_view message);

/// For output that only a program can read, which `what` names.
/// @throws usage_error if `output` leads to a terminal
void refuse_terminal(std::string const& output, std::string_view what);

/// Plain, unless `descriptor` is a terminal. `NO_COLOR` turns colour off, and `COLUMNS` sets the
/// width.
render::text_style style_for(int descriptor);

bool can_show_progress();
/// Shows nothing in the first half second, and clears the bar at the end.
void show_progress(progress const& state);

}  // namespace memprof::cli
