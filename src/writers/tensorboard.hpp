#pragma once

#include <string>

#include "analysis/upstream/megengine.hpp"

namespace memprof::writers {

/// A TensorBoard event file. Its wall times are 0, so that equal plans give equal bytes.
std::string tensorboard_events(analysis::megengine::board const& shown);

}  // namespace memprof::writers
