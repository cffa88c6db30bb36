#pragma once

#include <tbb/task_group.h>

#include <utility>

namespace memprof::io {

/// Work that another thread does meanwhile, if one is free. Declare it after all that it uses.
class side_task {
 public:
  side_task() = default;
  side_task(side_task const&) = delete;
  side_task& operator=(side_task const&) = delete;
  ~side_task() {
    try {
      wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): nobody wanted the result
    }
  }

  void start(auto work) { _group.run(std::move(work)); }
  /// Throws what the work threw.
  void wait() { _group.wait(); }

 private:
  // Or a failure elsewhere would cancel the work, and `wait` return as if it were done.
  tbb::task_group_context _own{tbb::task_group_context::isolated};
  tbb::task_group _group{_own};
};

}  // namespace memprof::io
