#pragma once

#include "replay/replayed_pool.hpp"
#include "replay/series.hpp"

namespace memprof::replay {

/// A block that begins or ends.
struct block_change {
  std::size_t interval = 0;
  model::site_id group = 0;  ///< Of its allocation; `engine::older_site` if the trace lacks that.
  int sign = 1;
  std::int64_t bytes = 0;
  std::size_t row = 0;                           ///< Of the event that makes the change.
  engine::position begin = engine::no_position;  ///< Where the block began, if the trace shows it.
};

/// Calls `visit` with each change before the last of `cuts`, in order. An interval ends at each
/// cut. `replayed` needs its partners. Without addresses, a free counts for its own group.
void for_each_change(replayed_pool const& replayed, std::span<engine::position const> cuts,
                     auto visit) {
  auto const& table = replayed.table();
  auto const groups = view_of(table, replayed.groups.groups()).events.site;
  engine::position at = 0;
  for (std::size_t interval = 0; interval < cuts.size(); ++interval) {
    for (; at < cuts[interval]; ++at) {
      auto const row = replayed.row(at);
      auto const report = [&](std::size_t own_row, int sign, engine::position begin) {
        visit(block_change{interval, groups[own_row], sign, table.size[own_row], row, begin});
      };
      bool const allocates = opens_block(table.kind[row]);
      if (!table.has_addresses) {
        if (!allocates) report(row, -1, engine::no_position);
      } else if (auto const begin = replayed.partner(at); begin >= 0) {
        report(replayed.row(begin), -1, begin);
      } else if (begin == engine::before_trace) {
        auto const group = replayed.groups.knows_blocks() ? groups[row] : engine::older_site;
        visit(block_change{interval, group, -1, table.size[row], row});
      }
      if (allocates) report(row, 1, at);
    }
  }
}

}  // namespace memprof::replay
