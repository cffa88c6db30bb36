#pragma once

#include "engine/records.hpp"
#include "memprof/purpose.hpp"
#include "model/column.hpp"

#include <bit>

namespace memprof::replay {

struct replayed_pool;

inline constexpr engine::position never = INT64_MAX;

/// A block from its allocation to its free, as positions of the replay.
struct block_life {
  engine::position begin = engine::before_trace;
  engine::position end = never;
  std::int64_t size = 0;
  model::site_id site = 0;  ///< 0 for most blocks that are older than the trace.
  category purpose = category::unknown;
  phase born_in = phase::unknown;
  bool is_named = false;

  bool is_older() const { return begin < 0; }
  /// Whether it is live just after the event `at`.
  bool is_live(engine::position at) const { return begin <= at && at < end; }
};

/// Every block of a pool whose size is known.
class block_lives {
 public:
  /// `replayed` needs its partners.
  explicit block_lives(replayed_pool const& replayed);

  model::column<block_life> born;  ///< By their beginning.
  /// First one for each of `replayed_pool::untouched`, then the others by their end.
  model::column<block_life> older;

  /// How many blocks began before `at`, which is thus the index of one that begins there.
  std::size_t born_before(engine::position at) const {
    auto const& [begins, before] = _counts[static_cast<std::size_t>(at) / 64];
    return before +
           static_cast<std::size_t>(std::popcount(begins & ((std::uint64_t{1} << at % 64) - 1)));
  }

  block_life const& older_ending_at(engine::position end) const {
    return *std::ranges::lower_bound(older.begin() + _untouched, older.end(), end, {},
                                     &block_life::end);
  }

  void for_each_live(engine::position at, auto visit) const {
    for (auto const& life : older) {
      if (at < life.end) visit(life);
    }
    for (auto const& life : std::span{born}.first(born_before(at + 1))) {
      if (at < life.end) visit(life);
    }
  }

 private:
  /// For 64 positions: a bit for each at which a block begins, and the blocks before them all.
  struct begun {
    std::uint64_t begins;
    std::size_t before;
  };

  model::column<begun> _counts;
  std::size_t _untouched;
};

}  // namespace memprof::replay
