#pragma once

#include "memprof/results.hpp"

namespace memprof {

enum class event_action : std::uint8_t { alloc, free, free_requested, reserve, release, oom };

/// One event, as the file states it. Its text belongs to the `pool_events` that holds it.
struct memory_event {
  std::int64_t time_ns = 0;
  event_action action = event_action::alloc;
  std::optional<std::uint64_t> address;
  std::optional<std::int64_t> bytes;  ///< Never negative; a failed allocation has none.
  std::optional<std::int64_t> requested_bytes;
  std::int64_t live_bytes = 0;  ///< Of the pool, after the event.
  std::optional<std::int64_t> step;
  std::optional<std::uint64_t> stream;
  std::string_view site;
  std::string_view op;
};

struct pool_events {
  std::string name;
  std::vector<memory_event> events;  ///< In the order of the replay.
  std::shared_ptr<void const> text_owner;
};

/// Every event of each pool.
result<pool_events> events(job const& input);

}  // namespace memprof
