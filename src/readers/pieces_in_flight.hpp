#pragma once

#include <tbb/task_arena.h>

#include <algorithm>
#include <cstddef>

namespace memprof::readers {

/// How many pieces of one file a pipeline holds. Its serial stages cannot keep more threads busy,
/// and every file that is open has its own.
inline std::size_t pieces_in_flight() {
  return static_cast<std::size_t>(std::min(2 * tbb::this_task_arena::max_concurrency(), 24));
}

}  // namespace memprof::readers
