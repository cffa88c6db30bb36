#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <stop_token>

#include "memprof/stop.hpp"
#include "model/column_store.hpp"
#include "model/parallel.hpp"

namespace memprof::engine {

/// Calls `task(i)` for each i below `count`, on whichever threads are free, and returns when all
/// calls have. `task` does not throw.
using parallel_loop =
    std::function<void(std::size_t count, std::function<void(std::size_t)> const& task)>;

/// What a replay may use on the host.
struct host_resources {
  model::column_store* store = &model::memory_store();  ///< For memory that grows with the input.
  /// A GPU's own thread hands such work to the job's threads, so that `--threads` holds.
  parallel_loop in_parallel = model::on_free_threads;
  std::stop_token stop{};  ///< Ends this replay alone; the store ends a whole job.

  /// Call it between the steps of long work.
  /// @throws stopped
  void pace() const {
    throw_if_requested(stop);
    store->pace();
  }

  /// Calls `visit(begin, end)` for slices of at most `slice` indices, which cover `count`.
  void for_each_slice(std::size_t count, std::size_t slice, auto const& visit) const {
    if (count <= slice) {
      visit(std::size_t{0}, count);
      return;
    }
    in_parallel((count + slice - 1) / slice,
                [&](std::size_t i) { visit(i * slice, std::min(count, (i + 1) * slice)); });
  }
};

}  // namespace memprof::engine
