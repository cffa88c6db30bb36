#pragma once

#include "memprof/results.hpp"

namespace memprof {

enum class viewer_format : std::uint8_t {
  perfetto,  ///< Counters in Chrome's JSON.
  pprof,     ///< What is live at one moment, as a gzipped profile.
  folded,    ///< The same, as a line for each stack.
  snapshot,  ///< A pickle for PyTorch's viewer. It holds one trace.
  svg,       ///< A plot of the timeline.
};

struct viewer_options {
  viewer_format to = viewer_format::perfetto;
  live_options::moment at = live_options::moment::peak;  ///< For `pprof` and `folded`.
  time_point time{};                                     ///< For `moment::time`.
  timeline_options timeline{};                           ///< For `perfetto` and `svg`.
  std::int64_t events = 0;                               ///< For `moment::event`.
};

/// Writes the selected traces, pools and window to `output`, as `save` does.
/// docs/exports.md says what each format holds. The output lacks the traces that failed.
/// @throws usage_error if `output` is an input
/// @throws input_error if no trace could be read; `output` then stays as it was
/// @throws output_error
input_report export_for_viewer(job const& input, std::string const& output,
                               viewer_options const& options = {});

}  // namespace memprof
