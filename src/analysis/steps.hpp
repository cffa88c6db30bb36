#pragma once

#include <string>

#include "analysis/pool_replay.hpp"
#include "memprof/growth.hpp"

namespace memprof::analysis {

/// The window of a pool, divided into steps. The first begins with the window.
struct step_ends {
  step_source source = step_source::none;
  std::string mark{};
  model::column<engine::position> ends{};  ///< The events before each end; increasing.
  std::int64_t first_number = 1;
};

/// By step ids, else by the optimizer's annotations, else by repetition; whichever first gives
/// enough steps to compare. `replayed` needs its levels.
step_ends find_steps(replayed_pool const& replayed);

/// Ends a step before each allocation of the rarest site that cuts the trace into like parts.
step_ends find_repetition(replayed_pool const& replayed);

}  // namespace memprof::analysis
