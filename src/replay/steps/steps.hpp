#pragma once

#include <string>

#include "memprof/growth.hpp"
#include "replay/replayed_pool.hpp"

namespace memprof::replay {

/// Two rises are the least that tell growth from something that happens once.
inline constexpr std::size_t least_steps = 3;

/// The window of a pool, divided into steps. The first begins with the window.
struct step_ends {
  step_source source = step_source::none;
  std::string mark{};
  model::column<engine::position> ends{};  ///< The events before each end; increasing.
  std::int64_t first_number = 1;
  bool mark_is_code = false;
  bool is_generation = false;  ///< Each step makes a token of one text.
};

/// By step ids, else by the optimizer's annotations, else by repetition; whichever first gives
/// enough steps to compare. `replayed` needs its levels.
step_ends find_steps(replayed_pool const& replayed);

/// Empty if the pool can have steps.
std::string_view why_no_steps(selected_trace const& selected, model::pool const& pool);

/// Whether steps are found by spans of this name.
bool is_optimizer_step(std::string_view name);

struct step_start {
  std::int64_t number = 0;  ///< The file's own, where it has one.
  std::int64_t time_ns = 0;
  std::int64_t end_ns = 0;  ///< Of its last event.
};

/// Of every step; in a very long trace, of evenly spaced ones.
std::vector<step_start> starts_of(replayed_pool const& replayed, step_ends const& steps);

/// Some events in a row.
struct stretch {
  engine::position begin = 0;
  engine::position end = 0;

  engine::position events() const { return end - begin; }
};

/// Ends a step before each allocation of the rarest site that cuts `within` into like parts.
step_ends find_repetition(replayed_pool const& replayed, stretch within);

/// For work that goes on and on without even steps, as a server's does: ends one at the lowest
/// level in each of some equal runs of events. Finds none if the work changes, or is one pass of a
/// model.
step_ends find_lulls(replayed_pool const& replayed, stretch within);

}  // namespace memprof::replay
