#include "questions/whatif/allocator/caching_allocator.hpp"

// The part of the allocator that maps and unmaps pages.

namespace memprof::questions::whatif {
namespace {

/// PyTorch's is 9/8 of the device, which only snapshots from 2.16 on state.
constexpr std::int64_t endless_span = std::int64_t{1} << 62;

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

  auto id = no_block;
  std::optional<std::int64_t> missing;
  for (auto hole = holes.begin(); hole != holes.end() && !missing; ++hole) {
    auto const before = _pieces[hole->second].before;
    id = _pieces[before].state == status::idle ? before : hole->second;
    missing = bytes_to_map(id, size);
  }
  auto const page = page_of(list);
  if (missing.value_or(round_up(size, page)) > _limit - _reserved) return no_block;
  if (!missing) {
    auto const pages = round_up(size, page);
    id = open_space(list, address_for(wanted, std::max(_address_span, pages)), pages,
                    age_of_new_segment());
  }

  if (_pieces[id].state == status::unmapped) id = map(id, round_up(size, page));
  while (_pieces[id].size < size) {
    id = map(_pieces[id].after, round_up(size - _pieces[id].size, page));
  }
  delist(id);
  return id;
}

block_id caching_allocator::adopt_run(std::uint32_t list, held_segment const& run) {
  auto const& holes = _spaces[list].unmapped;
  auto id = holes.empty() ? no_block : holes.rbegin()->second;
  auto const gap = run.address - _pieces[id].address;
  if (id == no_block || gap > largest_device ||
      static_cast<std::int64_t>(gap) + run.size > _pieces[id].size) {
    id = open_space(list, run.address, run.size, age_of_held(run));
  } else if (gap > 0) {
    id = cut(id, static_cast<std::int64_t>(gap));
    enlist(id, status::unmapped);
  }
  return map(id, run.size);
}

block_id caching_allocator::open_space(std::uint32_t list, std::uint64_t base,
                                       std::int64_t at_least, std::int64_t age) {
  auto const span = _address_span == 0 ? endless_span
                                       : std::max(round_up(_address_span, page_of(list)), at_least);
  auto const id =
      create({.address = base, .size = span, .age = age, .list = list, .is_expandable = true});
  _spaces[list].bases.insert(base);
  enlist(id, status::unmapped);
  return id;
}

/// Maps up to `bytes` at the start of `id`, and returns the idle block that they become part of.
block_id caching_allocator::map(block_id id, std::int64_t bytes) {
  delist(id);
  if (bytes < _pieces[id].size) {
    auto const rest = cut(id, bytes);
    count_as_new(rest);
    enlist(rest, status::unmapped);
  }
  _reserved += _pieces[id].size;
  return settle(id, status::idle);
}

void caching_allocator::unmap_whole_pages(block_id id) {
  auto const list = _pieces[id].list;
  auto const page = page_of(list);
  auto& bases = _spaces[list].bases;
  auto const above = bases.upper_bound(_pieces[id].address);
  auto const base = above == bases.begin() ? 0 : *std::prev(above);
  auto const offset =
      static_cast<std::int64_t>((_pieces[id].address - base) % static_cast<std::uint64_t>(page));
  auto const head = (page - offset) % page;
  auto const pages = (_pieces[id].size - head) / page * page;
  if (pages <= 0) return;
  delist(id);
  if (head > 0) {
    auto const rest = cut(id, head);
    count_as_new(id);
    enlist(std::exchange(id, rest), status::idle);
  }
  if (pages < _pieces[id].size) {
    auto const tail = cut(id, pages);
    count_as_new(tail);
    enlist(tail, status::idle);
  }
  _reserved -= pages;
  id = settle(id, status::unmapped);
  if (_pieces[id].before != no_block || _pieces[id].after != no_block) return;
  // A segment without any page is destroyed, and the next may lie anywhere.
  delist(id);
  bases.erase(_pieces[id].address);
  _pieces[id].after = std::exchange(_spare, id);
}

}  // namespace memprof::questions::whatif
