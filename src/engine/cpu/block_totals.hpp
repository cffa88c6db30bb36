#pragma once

#include <span>
#include <vector>

#include "engine/cpu/paired_piece.hpp"

namespace memprof::engine::cpu {

/// Answers the questions about a piece's blocks, as `stages` describes them. Each appends to
/// `found`, where a total may come in several parts.
class block_totals {
 public:
  block_totals();
  block_totals(block_totals const&) = delete;
  block_totals& operator=(block_totals const&) = delete;
  ~block_totals();

  static void list_live(paired_piece const& piece, probes after, std::vector<live_block>& found);
  void total_live(paired_piece const& piece, probes after, std::vector<site_total>& found);
  /// `ranges` are the piece's part of a chunk's edges, from number `first_range` on.
  void total_flows(paired_piece const& piece, edges ranges, std::uint32_t first_range,
                   flows& found);

 private:
  class dense_totals;

  void have_sums(std::size_t count);

  std::vector<dense_totals> _sums;  ///< One for each task. They are kept, since they may be large.
};

}  // namespace memprof::engine::cpu
