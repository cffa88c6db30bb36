#pragma once

#include <cstddef>
#include <functional>

// A lane is a thread that takes a job's files, one after the other.

namespace memprof::jobs {

/// Is given a file's number. Returns false if no further file is to be started, and never throws.
using file_runner = std::function<bool(std::size_t)>;

/// Runs each number below `files`, in order, in up to `threads` lanes of the current arena.
/// At most `room` files are open at once, those of waiting lanes included.
void run_in_lanes(std::size_t files, std::size_t threads, std::size_t room,
                  file_runner const& run_file);

/// Make one before a file's task waits for something other than the CPU. Another thread then goes
/// on with the next files, if there is room for one more. Elsewhere it does nothing.
class waiting_lane {
 public:
  waiting_lane() noexcept;
  waiting_lane(waiting_lane const&) = delete;
  waiting_lane& operator=(waiting_lane const&) = delete;
  ~waiting_lane();
};

}  // namespace memprof::jobs
