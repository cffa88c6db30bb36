#pragma once

#include "replay/purpose/purposes.hpp"

namespace memprof::replay {

/// The row of the blocks that `--category` leaves out.
inline constexpr std::string_view excluded_label = "other categories";

/// For rows that follow from a block's whole life, and so are known only after the replay.
struct block_keys {
  /// For the block's allocation or free at `at`. Empty if all to say is that it is older.
  /// Older bytes that are no block come with a size of -1. Unlike `label`, it may refer to the
  /// pool.
  std::function<std::optional<std::int64_t>(block_life const& life, engine::position at)> key;
  std::function<std::string(std::int64_t key)> label;
};

/// One meaning for the rows of a breakdown: a value of `--by`.
struct grouping {
  using row_key = std::function<std::int64_t(std::size_t row)>;

  std::string_view name;

  /// Keys that share a label are one row.
  std::string (*label)(site_namer const& namer, std::int64_t key) = nullptr;

  /// The key of each row of a table. Without this, it is the row's site.
  row_key (*keys_of)(selected_trace const& selected, model::pool const& pool,
                     model::event_table const& table) = nullptr;

  /// With `keys_of`: the label of a block that no row allocates.
  std::string_view older_label = unknown_label;

  /// In place of all three.
  block_keys (*keys_of_blocks)(replayed_pool const& replayed) = nullptr;
};

std::vector<std::string_view> grouping_names();

/// @throws usage_error
grouping const& grouping_named(std::string_view name);

/// Whether the rows need a pool's `purposes`.
inline bool goes_by_blocks(breakdown const& rows) {
  return rows.only || grouping_named(rows.by).keys_of_blocks != nullptr;
}

}  // namespace memprof::replay
