#pragma once

#include <cstdint>

namespace memprof::model {

/// Plain, because the engine also groups by other 32-bit labels in its place.
using site_id = std::uint32_t;

/// Odd kinds open a block of their series, so that one bit tells the engine all it needs.
enum class event_kind : std::uint8_t {
  free = 0,
  alloc = 1,
  release = 2,
  reserve = 3,
  free_requested = 5,  ///< Opens a block of the awaiting-free series; a `free` closes it.
  oom = 6,
  mark = 8,
};

constexpr bool opens_block(event_kind kind) { return (static_cast<unsigned>(kind) & 1U) != 0; }

}  // namespace memprof::model
