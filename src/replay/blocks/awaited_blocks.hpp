#pragma once

#include "replay/replayed_pool.hpp"

namespace memprof::replay {

/// The position of the first event of the block that the free at `at` ends: its allocation, or
/// that free itself for an older block. `no_position` if it ends none.
inline engine::position block_freed_at(replayed_pool const& replayed, engine::position at) {
  auto const begin = replayed.partner(at);
  return begin == engine::before_trace ? at : begin;
}

/// For each request in the awaiting-free table, its block, as above; or `before_trace` for a block
/// that is never allocated or freed. `replayed` needs its partners.
model::column<engine::position> awaited_blocks(replayed_pool const& replayed);

}  // namespace memprof::replay
