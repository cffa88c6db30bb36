#pragma once

#include <string>

#include "exports/tensorboard/board.hpp"

namespace memprof::exports::tensorboard {

/// A TensorBoard event file. Its wall times are 0, so that equal plans give equal bytes.
std::string tensorboard_events(board const& shown);

}  // namespace memprof::exports::tensorboard
