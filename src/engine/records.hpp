#pragma once

#include <cstdint>

#include "engine/rules.hpp"
#include "model/event_kind.hpp"

// Plain values that pass between the driver and a back end, and the arithmetic that defines them.
// All of it is constexpr, so that device code calls the very same functions.

namespace memprof::engine {

using model::event_kind;
using model::opens_block;
using model::site_id;

/// An event's place in the replay order, from 0. A row, in contrast, is its place in the table.
using position = std::int64_t;

inline constexpr position no_position = -1;
/// Stands in for the allocation of a block that is older than the trace.
inline constexpr position before_trace = -2;
/// The site of such blocks.
inline constexpr site_id older_site = UINT32_MAX;

/// What pairing made of an event.
enum class outcome : std::uint8_t {
  opened,
  reopened,  ///< An allocation that closed the block at its address.
  ignored,   ///< An allocation that lost to the block at its address.
  closed,
  closed_older,  ///< A free that is the first event at its address.
  stray,         ///< Any other unmatched free.
};

constexpr bool begins_block(outcome what) {
  return what == outcome::opened || what == outcome::reopened;
}

constexpr bool ends_known_block(outcome what) {
  return what == outcome::closed || what == outcome::reopened;
}

enum class flow : std::uint8_t { begun, ended };

constexpr bool is_in_flow(outcome what, flow which) {
  return which == flow::begun ? begins_block(what)
                              : ends_known_block(what) || what == outcome::closed_older;
}

/// How far an event of `size` bytes moves the level, if the block that it ends has `ended_size`.
constexpr std::int64_t level_change(pairing pairs, outcome what, std::int64_t size,
                                    std::int64_t ended_size) {
  bool const own_sizes = pairs == pairing::last_wins || pairs == pairing::none;
  switch (what) {
    case outcome::opened: return size;
    case outcome::reopened: return own_sizes ? size : size - ended_size;
    case outcome::closed: return own_sizes ? -size : -ended_size;
    case outcome::closed_older: return own_sizes ? 0 : -size;
    default: return 0;
  }
}

template <typename Count>
struct basic_tally {
  std::int64_t older_bytes = 0;  ///< Freed from blocks older than the trace.
  Count allocs = 0;
  Count allocs_at_open_address = 0;
  Count older_frees = 0;
  Count stray_frees = 0;
  Count size_mismatches = 0;
  Count counter_mismatches = 0;

  template <typename Other>
  constexpr basic_tally& operator+=(basic_tally<Other> const& other) {
    older_bytes += other.older_bytes;
    allocs += other.allocs;
    allocs_at_open_address += other.allocs_at_open_address;
    older_frees += other.older_frees;
    stray_frees += other.stray_frees;
    size_mismatches += other.size_mismatches;
    counter_mismatches += other.counter_mismatches;
    return *this;
  }

  bool operator==(basic_tally const&) const = default;
};

/// How many events of a series met each fate.
using tally = basic_tally<std::int64_t>;
/// The same within one chunk, where counts fit 32 bits.
using chunk_tally = basic_tally<std::uint32_t>;

/// One event's share of the tally, the counter check aside.
constexpr chunk_tally tally_of(outcome what, std::int64_t size, std::int64_t ended_size) {
  auto const count = [](bool holds) { return holds ? 1U : 0U; };
  return {
      .older_bytes = what == outcome::closed_older ? size : 0,
      .allocs = count(begins_block(what) || what == outcome::ignored),
      .allocs_at_open_address = count(what == outcome::reopened || what == outcome::ignored),
      .older_frees = count(what == outcome::closed_older),
      .stray_frees = count(what == outcome::stray),
      .size_mismatches = count(what == outcome::closed && size != ended_size),
  };
}

/// The level just after an event.
struct point {
  position at = no_position;
  std::int64_t level = 0;

  bool operator==(point const&) const = default;
};

/// The higher point. Associative and commutative, so any reduction order gives the same result.
constexpr point higher(point a, point b, tie winner) {
  if (a.level != b.level) return a.level > b.level ? a : b;
  return (a.at < b.at) == (winner == tie::first) ? a : b;
}

/// A run of consecutive events, reduced to its highest point and its final level.
struct box {
  point top;
  std::int64_t end_level = 0;

  bool operator==(box const&) const = default;
};

/// A block that is live just after one of several probed events.
struct live_block {
  std::int64_t probe = 0;
  position begin = 0;
};

/// The blocks of one site in one group: a probe or an interval.
struct site_total {
  std::uint32_t group = 0;
  site_id site = 0;
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;

  bool operator==(site_total const&) const = default;
};

}  // namespace memprof::engine
