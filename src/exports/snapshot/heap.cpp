#include "exports/snapshot/heap.hpp"

namespace memprof::exports::snapshot {

using status = model::final_block::status;

std::uint64_t heap::allocate(entry block, std::optional<std::uint64_t> address) {
  if (address && *address < spare_addresses::first && !_live.contains(*address) &&
      std::cmp_less(block.size, spare_addresses::first - *address)) {
    block.address = *address;
    _used.add(block.address, block.size);
  } else {
    block.address = _spare.take(block.size);
    emit_segment(action::segment_alloc, block);
  }
  _emit(block);
  _live[block.address] = {block.address, block.size, block.size, block.site, status::allocated};
  return block.address;
}

void heap::request_free(std::uint64_t address, entry cause) {
  auto& block = _live.at(address);
  if (std::exchange(block.state, status::awaiting_free) == status::awaiting_free) return;
  _emit({action::free_requested, cause.time, address, block.size, cause.site, {}, cause.stream});
}

void heap::free(std::uint64_t address, entry cause) {
  request_free(address, cause);
  auto const size = _live.extract(address).mapped().size;
  entry const freed{
      action::free_completed, cause.time, address, size, cause.site, {}, cause.stream};
  _emit(freed);
  if (address < spare_addresses::first) return;
  _spare.give_back(address, size);
  emit_segment(action::segment_free, freed);
}

std::vector<model::final_block> heap::live_blocks() const {
  std::vector<model::final_block> blocks;
  blocks.reserve(_live.size());
  for (auto const& [address, block] : _live) blocks.push_back(block);
  std::ranges::sort(blocks, {}, &model::final_block::address);
  return blocks;
}

void heap::emit_segment(action what, entry block) {
  block.what = what;
  block.size = std::max<std::int64_t>(block.size, 1);
  _emit(block);
}

void nameless_blocks::allocate(std::int64_t time, std::int64_t size) {
  if (size == 0) return;
  _by_size.emplace(size, _heap.allocate({.time = time, .size = size}, std::nullopt));
}

void nameless_blocks::free(std::int64_t time, std::int64_t size) {
  while (size > 0 && !_by_size.empty()) {
    auto const fit = _by_size.lower_bound(std::min(size, _by_size.rbegin()->first));
    auto const newest = _by_size.extract(std::prev(_by_size.upper_bound(fit->first)));
    _heap.free(newest.mapped(), {.time = time});
    size -= newest.key();
  }
  if (size < 0) allocate(time, -size);
}

}  // namespace memprof::exports::snapshot
