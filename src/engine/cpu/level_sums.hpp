#pragma once

#include <span>
#include <vector>

#include "engine/cpu/paired_piece.hpp"

namespace memprof::engine::cpu {

/// The level after each event of a piece.
///
/// It is summed from 0 in each group of events, so that threads need not wait for one another. The
/// top of each group is noted on the way, so that finding a peak reads only a few groups again.
class level_sums {
 public:
  explicit level_sums(model::column_store& store) : _levels{store} {}

  chunk_tally sum(paired_piece const& piece, rules const& how, std::int64_t counter_before);

  /// Of the events from `begin` up to `end`. Its top is at an index in the piece.
  box box_of(std::size_t begin, std::size_t end, tie winner) const;
  void read(std::span<std::int64_t> levels) const;

 private:
  struct group {
    std::int64_t base;  ///< To be added to its levels and its top.
    std::int64_t top;
  };

  void sum_group(paired_piece const& piece, rules const& how, std::size_t index,
                 std::int64_t counter_before, chunk_tally& counts);
  std::span<std::int64_t const> levels_in(std::size_t index, std::size_t begin,
                                          std::size_t end) const;

  std::size_t _group_events = 0;
  std::size_t _groups_per_slice = 0;
  model::column<std::int64_t> _levels;
  std::vector<group> _groups;
};

}  // namespace memprof::engine::cpu
