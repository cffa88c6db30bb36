#include "replay/purpose/lives.hpp"
#include "replay/replayed_pool.hpp"

namespace memprof::replay {

block_lives::block_lives(replayed_pool const& replayed)
    : born{*replayed.store},
      older{*replayed.store},
      _counts{*replayed.store},
      _untouched{replayed.untouched.size()} {
  for (auto const* block : replayed.untouched)
    older.push_back({.size = block->requested, .site = block->site});
  auto const& table = replayed.table();
  auto const& order = replayed.answer.order;
  _counts.assign(static_cast<std::size_t>(order.events) / 64 + 1, {});
  if (!table.has_addresses) return;

  born.resize(static_cast<std::size_t>(replayed.answer.counts.allocs));
  std::size_t count = 0;
  for (std::size_t word = 0; word < _counts.size(); ++word) {
    replayed.store->pace();
    _counts[word].before = count;
    auto const first = static_cast<engine::position>(64 * word);
    for (auto at = first; at < std::min(first + 64, order.events); ++at) {
      auto const row = order.row(at);
      if (auto const begin = replayed.partner(at); begin >= 0) {
        born[born_before(begin)].end = at;
      } else if (begin == engine::before_trace) {
        older.push_back({.end = at, .size = table.size[row]});
      }
      if (!opens_block(table.kind[row])) continue;
      _counts[word].begins |= std::uint64_t{1} << (at - first);
      born[count++] = {at, never, table.size[row], table.site[row]};
    }
  }
}

}  // namespace memprof::replay
