#pragma once

#include "replay/event_order.hpp"

namespace memprof::replay {

/// Whether the file itself gives any event a step.
bool marks_steps(model::trace const& trace);

/// The steps that `find_steps` sees in the whole of a pool, numbered from 1. A window or a grouping
/// must be known before the question's own replay, so this takes one of its own.
class inferred_steps {
 public:
  static constexpr std::int64_t after_last = INT64_MIN;

  inferred_steps(selected_trace const& selected, model::pool const& pool);

  std::int64_t count() const { return std::ssize(_steps); }

  /// `model::no_step` if there are none.
  std::int64_t step_at(place when) const;

  /// Whatever follows the last step can be selected as one more, since a run often dies in it.
  std::int64_t selectable() const { return count() + (_rest_begins ? 1 : 0); }

  /// From the first to the last event of these steps; empty if none of them is there.
  std::optional<number_range> times_of(number_range steps) const;

 private:
  struct extent {
    std::int64_t first_time;
    std::int64_t last_time;
    std::int64_t last_position;  ///< In the file.
  };

  model::column<extent> _steps;
  std::optional<std::int64_t> _rest_begins;
};

}  // namespace memprof::replay
