#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "io/system_memory.hpp"

namespace memprof::io {

/// A bound on how much of the `evictable` mappings is resident.
class page_limit {
 public:
  explicit page_limit(std::size_t bytes) : _bytes{bytes} {}

  /// Evicts them all if they are over it. Thread-safe, and cheap enough to call for each row.
  void enforce();

 private:
  using clock = std::chrono::steady_clock;

  std::size_t _bytes;
  std::atomic<clock::time_point> _next_look{};
  std::mutex _mutex;
  std::int64_t _others = resident_now().mapped_bytes;  ///< Not ours to evict, such as libraries.
};

}  // namespace memprof::io
