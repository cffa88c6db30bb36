#pragma once

#include <algorithm>

#include "model/host_pools.hpp"
#include "model/trace.hpp"

namespace memprof::readers {

/// Call it once the pools are known. `signs` counts kernels, or whatever else shows a GPU at work.
inline void note_gpu_work(model::trace& trace, std::int64_t signs) {
  if (!trace.pools.empty() &&
      std::ranges::all_of(trace.pools, model::is_host_pool, &model::pool::name)) {
    trace.problems.add(model::problem::no_gpu_events, signs);
  }
}

}  // namespace memprof::readers
