#include "replay/blocks/awaited_blocks.hpp"

#include "replay/blocks/block_lister.hpp"
#include "replay/event_order.hpp"

namespace memprof::replay {

model::column<engine::position> awaited_blocks(replayed_pool const& replayed) {
  auto const& requests = replayed.pool->awaiting_free;
  model::column<engine::position> blocks{*replayed.store};
  blocks.assign(requests.rows(), engine::before_trace);
  if (blocks.empty()) return blocks;

  // A request names only an address. The next event there ends its block.
  std::unordered_multimap<std::uint64_t, std::size_t, model::number_hash> pending;
  auto const settle = [&](std::uint64_t address, engine::position block) {
    auto const [first, last] = pending.equal_range(address);
    for (auto each = first; each != last; ++each) blocks[each->second] = block;
    pending.erase(first, last);
  };
  for_each_event(replayed, [&](pool_event event) {
    auto const address = event.table->address[event.row];
    if (event.table == &requests) pending.emplace(address, event.row);
    if (event.at >= 0 && !pending.empty()) settle(address, block_freed_at(replayed, event.at));
  });
  if (pending.empty()) return blocks;

  // The others are for blocks that the trace leaves open.
  block_lister const lister{replayed};
  for (auto const life : lister.all()) {
    if (life.begin < 0 || life.end >= 0) continue;
    settle(replayed.table().address[replayed.row(life.begin)], life.begin);
  }
  return blocks;
}

}  // namespace memprof::replay
