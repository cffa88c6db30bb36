#include "questions/whatif/allocator/caching_allocator.hpp"

// The part of the allocator that maps and unmaps pages.

namespace memprof::questions::whatif {
namespace {

/// PyTorch's is 9/8 of the device, which snapshots do not record. This one never runs out.
constexpr std::int64_t space_size = std::int64_t{1} << 62;

}  // namespace

std::int64_t caching_allocator::room_to_grow(block_id id) const {
  auto const& next = _pieces[_pieces[id].after];
  return _pieces[id].size + (next.state == status::unmapped ? next.size : 0);
}

/// What a block of `size` that starts at `first` lacks. Unknown if a used block is in the way.
std::optional<std::int64_t> caching_allocator::bytes_to_map(block_id first,
                                                            std::int64_t size) const {
  std::int64_t missing = 0;
  for (auto id = first; size > 0; id = _pieces[id].after) {
    auto const& part = _pieces[id];
    if (part.state == status::used) return std::nullopt;
    if (part.state == status::unmapped) {
      missing += std::min(part.size, round_up(size, page_of(part.list)));
    }
    size -= part.size;
  }
  return missing;
}

/// Maps pages at the lowest address where they and the idle blocks around them make `size`.
block_id caching_allocator::grow(std::uint32_t list, std::int64_t size, request const& wanted) {
  auto const& holes = _spaces[list].unmapped;
  if (holes.empty()) open_space(list, address_for(wanted, large_segment));
  auto id = no_block;
  std::optional<std::int64_t> missing;
  for (auto hole = holes.begin(); hole != holes.end() && !missing; ++hole) {
    auto const before = _pieces[hole->second].before;
    id = _pieces[before].state == status::idle ? before : hole->second;
    missing = bytes_to_map(id, size);
  }
  if (!missing || *missing > _limit - _reserved) return no_block;

  auto const page = page_of(list);
  if (_pieces[id].state == status::unmapped) id = map(id, round_up(size, page));
  while (_pieces[id].size < size) {
    id = map(_pieces[id].after, round_up(size - _pieces[id].size, page));
  }
  delist(id);
  return id;
}

block_id caching_allocator::adopt_run(std::uint32_t list, held_segment const& run) {
  auto const& space = _spaces[list];
  if (space.unmapped.empty() || run.address - space.base > largest_device) {
    open_space(list, run.address);
  }
  auto [address, id] = *space.unmapped.rbegin();
  if (run.address > address) {
    id = cut(id, static_cast<std::int64_t>(run.address - address));
    enlist(id, status::unmapped);
  }
  return map(id, run.size);
}

void caching_allocator::open_space(std::uint32_t list, std::uint64_t base) {
  _spaces[list].base = base;
  enlist(create({.address = base, .size = space_size, .list = list, .is_expandable = true}),
         status::unmapped);
}

/// Maps up to `bytes` at the start of `id`, and returns the idle block that they become part of.
block_id caching_allocator::map(block_id id, std::int64_t bytes) {
  delist(id);
  if (bytes < _pieces[id].size) enlist(cut(id, bytes), status::unmapped);
  _reserved += _pieces[id].size;
  return settle(id, status::idle);
}

void caching_allocator::unmap_whole_pages(block_id id) {
  auto const list = _pieces[id].list;
  auto const page = page_of(list);
  auto const offset = static_cast<std::int64_t>((_pieces[id].address - _spaces[list].base) %
                                                static_cast<std::uint64_t>(page));
  auto const head = (page - offset) % page;
  auto const pages = (_pieces[id].size - head) / page * page;
  if (pages <= 0) return;
  delist(id);
  if (head > 0) {
    auto const rest = cut(id, head);
    enlist(std::exchange(id, rest), status::idle);
  }
  if (pages < _pieces[id].size) enlist(cut(id, pages), status::idle);
  _reserved -= pages;
  settle(id, status::unmapped);
}

}  // namespace memprof::questions::whatif
