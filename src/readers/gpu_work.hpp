#pragma once

#include <algorithm>

#include "model/trace.hpp"
#include "readers/pool_kinds.hpp"

namespace memprof::readers {

/// Call it once the pools are known. `signs` counts kernels, or whatever else shows a GPU at work.
inline void note_gpu_work(model::trace& trace, std::int64_t signs) {
  auto const is_host = [](auto const& pool) {
    return device_of_pool(pool.name) == device_kind::host;
  };
  if (!trace.pools.empty() && std::ranges::all_of(trace.pools, is_host)) {
    trace.problems.add(model::problem::no_gpu_events, signs);
  }
}

}  // namespace memprof::readers
