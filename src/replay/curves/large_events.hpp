#pragma once

#include <deque>

#include "replay/selected_trace.hpp"

namespace memprof::replay {

/// A subject as if nothing smaller than `min_bytes` had ever been allocated.
/// The allocator's counters cover all sizes, so they are left out.
class large_events {
 public:
  large_events(selected_trace const& selected, std::int64_t min_bytes) : narrowed{selected} {
    if (min_bytes <= 0) return;
    for (auto& pool : narrowed.pools)
      pool = &_pools.emplace_back(copy_of(*pool, min_bytes, selected.store));
  }

  selected_trace narrowed;

 private:
  static model::pool copy_of(model::pool const& whole, std::int64_t min_bytes,
                             model::column_store& store) {
    model::pool made{whole.name, store};
    made.kind = whole.kind;
    made.order = whole.order;
    auto const& table = whole.allocated;
    made.allocated.has_addresses = table.has_addresses;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (table.size[row] < min_bytes) continue;
      made.allocated.append({table.kind[row], table.time[row], table.address[row], table.size[row],
                             table.site[row], table.position[row]});
    }
    made.final_segments = whole.final_segments;
    if (!made.final_segments) return made;
    for (auto& segment : *made.final_segments) {
      std::erase_if(segment.blocks, [&](auto const& block) { return block.requested < min_bytes; });
    }
    return made;
  }

  std::deque<model::pool> _pools;
};

}  // namespace memprof::replay
