#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace memprof::engine {

/// What events are ordered by. Ties always keep file order.
enum class order_key : std::uint8_t {
  time,
  time_then_frees,  ///< An instant's frees come before its allocations, as in a static plan.
  thread_clock,     ///< Each thread's own clock, as if all had started together.
  file,
};

/// What an allocation does at an address that is still open.
enum class pairing : std::uint8_t {
  replace,     ///< It closes the older block, whose free was lost.
  first_wins,  ///< It is ignored.
  lifo,        ///< It stacks up; frees close the newest block first.
  last_wins,   ///< It takes the address, but only a matched free lowers the level, by its own size.
  none,        ///< Addresses are ignored: every event moves the level by its own size.
};

enum class level_source : std::uint8_t { sum, counter };

enum class tie : std::uint8_t { first, last };

/// How events are replayed. The defaults are the product's; the others reproduce other tools.
struct rules {
  order_key order = order_key::time;
  pairing pairs = pairing::replace;
  level_source levels = level_source::sum;
  tie tied_peak = tie::first;
  /// If set, only the rows that it accepts take part. Called from many threads.
  std::function<bool(std::size_t series, std::size_t row)> filter{};
};

}  // namespace memprof::engine
