#pragma once

#include <span>
#include <vector>

#include "engine/cpu/hash_pairing.hpp"

namespace memprof::engine::cpu {

/// Consecutive events of one series, once they are paired.
struct paired_piece {
  event_columns events;
  position first = 0;
  std::span<paired_event const> paired;
  /// The shards, if the series ends here: what they hold open is never freed. Else empty.
  std::span<hash_pairing const> left_open;
  std::size_t slice = 0;  ///< How many events a thread takes at a time.

  position end() const { return first + std::ssize(paired); }

  /// The fate of nearly every event: it opens a block, or closes one of its own size. No branch
  /// may depend on which, since that cannot be predicted.
  bool is_usual(std::size_t i) const {
    auto const what = static_cast<std::uint64_t>(paired[i].what);
    static_assert(outcome::opened == outcome{});
    auto const unlike_a_free = (what ^ static_cast<std::uint64_t>(outcome::closed)) |
                               static_cast<std::uint64_t>(paired[i].size ^ events.size[i]);
    return std::min(what, unlike_a_free) == 0;
  }
};

}  // namespace memprof::engine::cpu
