#include "model/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "model/stage_clock.hpp"

namespace memprof::model {

std::size_t available_threads() {
  return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

void on_free_threads(std::size_t count, std::function<void(std::size_t)> const& task) {
  if (count <= 1) {
    if (count == 1) task(0);
    return;
  }
  timed_stage const shared;
  // Or a failure elsewhere would cancel calls, and this one return as if they had been made.
  tbb::task_group_context own{tbb::task_group_context::isolated};
  // Or this thread could take up a whole other file while it waits for the last call.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, task, own); });
}

}  // namespace memprof::model
