#pragma once

#include "memprof/results.hpp"

namespace memprof {

/// The controls of VisualDL's memory page.
struct visualdl_options {
  enum class unit : std::uint8_t { ns, us, ms, s };
  unit time_unit = unit::ms;
  /// Bounds for the table of events. VisualDL compares them with sizes rounded to 0.01 KiB.
  std::int64_t min_bytes = 0;
  std::int64_t max_bytes = INT64_MAX;
  std::string name{};  ///< Text that a row of either table must contain in a name.
};

enum class export_format : std::uint8_t { xprof, tf_timeline, grappler, visualdl, tensorboard };

struct export_options {
  export_format to = export_format::xprof;
  std::size_t samples = 1000;  ///< 0 gives every event.
  std::int64_t min_bytes = 0;  ///< For `tf_timeline`: smaller events are left out.
  bool brief = false;          ///< For `grappler`: only the peaks.
  visualdl_options visualdl{};
};

struct export_result {
  std::string backend;
  trace_info trace;
  std::string document;  ///< Empty if the trace failed.
};

/// One trace in another tool's format.
export_result export_trace(job const& input, export_options const& options = {});

}  // namespace memprof
