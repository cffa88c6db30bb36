#pragma once

#include <atomic>
#include <thread>

#include "io/spilling_store.hpp"
#include "io/system_memory.hpp"
#include "job/notifier.hpp"
#include "job/stoppable_store.hpp"

namespace memprof::jobs {

/// Keeps a job's resident memory under its limit. Two fifths are for columns, beyond which they go
/// to a file; one fifth for the pages of mapped files, which a thread watches and evicts; the rest
/// for buffers, names and answers.
class memory_budget {
 public:
  /// @throws usage_error
  explicit memory_budget(job const& settings);

  model::column_store& store() { return _stoppable; }

  /// How many files of this size can probably be open at once without spilling. At least 1.
  std::size_t room_for(std::uint64_t file_bytes, bool is_compressed) const;

  /// Says so if what cannot spill took more than the limit that the user set.
  void finish(notifier& user) const;

 private:
  void watch();

  std::int64_t _limit;
  bool _is_given;
  io::spilling_store _store;
  stoppable_store _stoppable;
  io::resident_memory _before = io::resident_now();  ///< Whatever else lives in this process.

  std::atomic<std::int64_t> _highest = 0;
  std::jthread _watcher;
};

}  // namespace memprof::jobs
