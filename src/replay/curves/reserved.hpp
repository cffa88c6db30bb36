#pragma once

#include "replay/selected_trace.hpp"

namespace memprof::replay {

struct reserved_levels {
  /// Whose rows `answer` orders: the allocated ones, if the file states the figure with each.
  model::event_table const* table = nullptr;
  engine::answer answer;
  std::int64_t start_bytes = 0;  ///< What its levels count from.
};

/// Empty if the file does not tell how much was reserved.
std::optional<reserved_levels> replay_reserved(selected_trace const& selected,
                                               model::pool const& pool, engine::box_plan boxes);

}  // namespace memprof::replay
