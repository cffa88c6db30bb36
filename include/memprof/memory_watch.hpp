#pragma once

#include <memory>

#include "memprof/options.hpp"

namespace memprof {

/// Notes, as it goes out of scope, if the process grew by more than the job's `memory_limit`
/// meanwhile. Every query has one. To count the writing of its answer too, make one around both:
/// of several on one thread, only the outermost speaks.
class memory_watch {
 public:
  /// `input` must outlive it.
  explicit memory_watch(job const& input);
  memory_watch(memory_watch const&) = delete;
  memory_watch& operator=(memory_watch const&) = delete;
  /// @throws whatever `on_note` does
  ~memory_watch() noexcept(false);

 private:
  struct state;
  std::unique_ptr<state> _state;  ///< Null if it has nothing to watch.
};

}  // namespace memprof
