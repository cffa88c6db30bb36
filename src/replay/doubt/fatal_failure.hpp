#pragma once

#include "engine/replay.hpp"
#include "model/trace.hpp"

namespace memprof::replay {

/// Whether the pool's last failed allocation is in `window`, and the run did no work after it.
bool is_ended_by_oom(model::pool const& pool, engine::time_range window);

}  // namespace memprof::replay
