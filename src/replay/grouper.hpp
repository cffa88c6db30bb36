#pragma once

#include "replay/grouping.hpp"

namespace memprof::replay {

/// Gives each row of a table a group for the engine to total by, and each group its label.
class grouper {
 public:
  grouper(selected_trace const& selected, model::pool const& pool, model::event_table const& table,
          breakdown const& rows);

  /// If the rows go by blocks, call this once the allocated series is replayed with its partners.
  /// A free then has the group of its block, unless it is to count `by_freer`.
  void group_blocks(replayed_pool const& replayed, bool by_freer = false);

  /// After that: gives each row of the reserved series the group of the allocation that follows.
  void follow_allocations(replayed_pool const& replayed, model::event_table const& table);

  bool knows_blocks() const { return _knows_blocks; }
  bool folds_layers() const { return _folds_layers; }

  /// Empty if the groups are the table's sites.
  std::span<model::site_id const> groups() const { return _groups; }

  /// `engine::older_site` stands for the bytes of unknown origin. `life` is one of the pool's.
  model::site_id group_of(replayed_pool const& replayed, block_life const& life) const;
  /// With `knows_blocks`: that of the older bytes of one category that are no blocks.
  model::site_id group_of_unlisted(category what) const {
    return _unlisted[static_cast<std::size_t>(what)];
  }

  /// Of any group but `engine::older_site`.
  std::string label(model::site_id group) const;

  /// For a block of which only the site is known.
  std::string label_of_site(model::site_id site) const {
    return _by->label && !_by->keys_of ? _by->label(*_namer, site) : std::string{_by->older_label};
  }

 private:
  /// Keys that no grouping gives.
  static constexpr std::int64_t excluded = INT64_MAX;
  static constexpr std::int64_t of_no_row = INT64_MAX - 1;
  static constexpr std::int64_t of_backward_pass = INT64_MAX - 2;

  model::site_id find_group(replayed_pool const& replayed, block_life const& life,
                            engine::position at);

  site_namer const* _namer;
  grouping const* _by;
  std::optional<category> _only;
  bool _folds_layers;
  bool _knows_blocks = false;
  block_keys _of_blocks;
  model::column<model::site_id> _groups;
  model::large_vector<model::site_id> _older;  ///< As `block_lives::older`.
  std::array<model::site_id, category_count> _unlisted{};
  model::record_table<std::int64_t, model::site_id> _keys;
};

}  // namespace memprof::replay
