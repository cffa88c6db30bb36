#pragma once

#include <span>

#include "analysis/whatif/player.hpp"

namespace memprof::analysis::whatif {

struct recorded_setting {
  settings chosen;
  setting_source source = setting_source::assumed;
  playback played;  ///< The run as it was recorded, as nearly as the model can repeat it.
};

/// The setting that best explains the recorded addresses: a common one, or one of `suggested`.
recorded_setting infer_setting(script const& recorded, std::span<settings const> suggested,
                               model::column_store& store);

}  // namespace memprof::analysis::whatif
