#include "replay/segments/segment_map.hpp"

#include <algorithm>

#include "replay/segments/caching_sizes.hpp"

namespace memprof::replay {
namespace {

std::uint64_t end_of(std::uint64_t address, std::int64_t size) {
  return address + std::min(static_cast<std::uint64_t>(size), UINT64_MAX - address);
}

std::int64_t distance(std::uint64_t from, std::uint64_t to) {
  return static_cast<std::int64_t>(to - from);
}

std::int64_t padded(std::int64_t requested, std::int64_t room, segment_traits traits) {
  auto const rounded = caching::round_up(requested, caching::least_block);
  bool const keeps_tail = !traits.is_expandable && rounded > caching::largest_small_block &&
                          room - rounded <= caching::largest_small_block;
  return keeps_tail ? room : rounded;
}

}  // namespace

void segment_map::reserve(std::uint64_t address, std::int64_t size, segment_traits traits) {
  if (size <= 0) return;
  release(address, size);
  add_hole(address, {distance(address, end_of(address, size)), traits});
}

void segment_map::release(std::uint64_t address, std::int64_t size) {
  if (size <= 0) return;
  auto const end = end_of(address, size);
  auto at = holding(address);
  if (at == _pieces.end()) at = _pieces.lower_bound(address);
  while (at != _pieces.end() && at->first < end) {
    auto const begin = at->first;
    auto const gone = remove(at++);
    auto const piece_end = end_of(begin, gone.size);
    if (begin < address) add(begin, {distance(begin, address), gone.traits});
    if (piece_end > end) add(end, {distance(end, piece_end), gone.traits});
  }
}

void segment_map::occupy(std::uint64_t address, std::int64_t requested,
                         std::optional<std::int64_t> size) {
  vacate(address);  // Its free was lost.
  auto const at = holding(address);
  if (at == _pieces.end() || at->second.requested) return;
  auto const begin = at->first;
  auto const room = at->second.size - distance(begin, address);
  if (requested <= 0 || requested > room) return;
  auto const traits = remove(at).traits;
  auto const taken = std::clamp(size.value_or(padded(requested, room, traits)), requested, room);
  add(begin, {distance(begin, address), traits});
  add(address, {taken, traits, requested});
  add(end_of(address, taken), {room - taken, traits});
}

void segment_map::vacate(std::uint64_t address) {
  auto const at = _pieces.find(address);
  if (at == _pieces.end() || !at->second.requested) return;
  auto const freed = remove(at);
  add_hole(address, {freed.size, freed.traits});
}

bool segment_map::begins_segment(piece_map::const_iterator at) const {
  if (at == _pieces.begin()) return true;
  auto const& [address, before] = *std::prev(at);
  return before.traits != at->second.traits ||
         address + static_cast<std::uint64_t>(before.size) != at->first;
}

std::optional<segment_traits> segment_map::traits_at(std::uint64_t address) const {
  auto const at = holding(address);
  return at == _pieces.end() ? std::nullopt : std::optional{at->second.traits};
}

std::optional<std::int64_t> segment_map::block_size_at(std::uint64_t address) const {
  auto const at = _pieces.find(address);
  if (at == _pieces.end() || !at->second.requested) return std::nullopt;
  return at->second.size;
}

segment_map::piece_map::const_iterator segment_map::holding(std::uint64_t address) const {
  auto at = _pieces.upper_bound(address);
  if (at == _pieces.begin()) return _pieces.end();
  --at;
  return address < end_of(at->first, at->second.size) ? at : _pieces.end();
}

void segment_map::add(std::uint64_t address, piece const& added) {
  if (added.size > 0 && _pieces.emplace(address, added).second) count(added, 1);
}

segment_map::piece segment_map::remove(piece_map::const_iterator at) {
  auto const removed = at->second;
  _pieces.erase(at);
  count(removed, -1);
  return removed;
}

void segment_map::add_hole(std::uint64_t address, piece hole) {
  auto const joins = [&](piece_map::const_iterator other) {
    return other != _pieces.end() && !other->second.requested &&
           other->second.traits == hole.traits;
  };
  if (auto const next = _pieces.find(end_of(address, hole.size)); joins(next)) {
    hole.size += remove(next).size;
  }
  if (auto const previous = holding(address - 1); joins(previous)) {
    address = previous->first;
    hole.size += remove(previous).size;
  }
  add(address, hole);
}

void segment_map::count(piece const& part, int sign) {
  if (part.requested) {
    _requested += sign * *part.requested;
    _padding += sign * (part.size - *part.requested);
  } else if (part.traits.is_private()) {
    _private_idle += sign * part.size;
  } else {
    _idle += sign * part.size;
    if (sign > 0) {
      _holes.insert(part.size);
    } else {
      _holes.erase(_holes.find(part.size));
    }
  }
}

}  // namespace memprof::replay
