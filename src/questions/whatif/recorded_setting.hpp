#pragma once

#include <span>

#include "questions/whatif/simulation.hpp"

namespace memprof::questions::whatif {

struct recorded_setting {
  settings chosen;
  setting_source source = setting_source::assumed;
  simulation simulated;  ///< The run as it was recorded, as nearly as the model can repeat it.
};

/// The setting that best explains the recorded addresses: a common one, or one of `suggested`.
recorded_setting infer_setting(call_log const& recorded, std::span<settings const> suggested,
                               model::column_store& store);

}  // namespace memprof::questions::whatif
