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
  tbb::task_group _group;
};

}  // namespace memprof::io
