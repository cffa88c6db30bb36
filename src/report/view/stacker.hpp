#pragma once

#include <unordered_map>

#include "report/view/parts.hpp"

namespace memprof::page {

/// Makes the bands of one stacking. It is shown all blocks twice: first to choose the labels that
/// get a band, and then to sum those that the page leaves out.
class stacker {
 public:
  stacker(replayed_pool const& replayed, stacking by, chosen_points const& chosen);

  void weigh(block_life const& life, point_range lives);
  /// The largest labels, until the rest is clearly less than the largest of them.
  void choose(std::size_t most_bands);
  void sum(block_life const& life, point_range lives);
  /// None if no label says anything. `unexplained` has the live bytes in no block, at each point.
  std::vector<band> finish(std::span<std::int64_t const> unexplained, view_names& names) &&;

  /// As `live --by` has it. That of a layer stands for all that repeat.
  std::string_view label(block_life const& life) { return _labels[label_of(life)]; }
  /// The layer itself.
  std::string own_label(block_life const& life) const { return spell(key_of(life)); }

 private:
  static constexpr std::int64_t of_unknown_origin = INT64_MIN;

  /// A label's mean bytes, and then its bytes at each listed moment.
  using weights = std::array<double, 5>;

  std::int64_t key_of(block_life const& life) const;
  std::string spell(std::int64_t key) const;
  string_id label_of(block_life const& life);
  std::vector<string_id> by_weight() const;

  replayed_pool const& _replayed;
  stacking _by;
  chosen_points const& _chosen;
  block_keys _keys;
  model::string_table _labels;
  string_id _unknown;
  std::unordered_map<std::int64_t, string_id, model::number_hash> _by_key;
  std::vector<weights> _weights;  ///< By label, as is the next.
  std::vector<std::size_t> _band_of;
  std::vector<band> _bands;  ///< Their sums are changes, until they are finished.
};

}  // namespace memprof::page
