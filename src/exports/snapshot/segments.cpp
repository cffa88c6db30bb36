#include "exports/snapshot/segments.hpp"

namespace memprof::exports::snapshot {

using namespace replay;

namespace {

constexpr std::uint64_t closed_gap = std::uint64_t{1} << 20;

/// An empty block needs an address too.
std::uint64_t room_for(std::int64_t size) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(size, 1));
}

std::uint64_t end_of(auto const& piece) {
  return piece.address + static_cast<std::uint64_t>(piece.size);
}

std::int64_t distance(std::uint64_t from, std::uint64_t to) {
  return static_cast<std::int64_t>(to - from);
}

model::final_segment segment_between(std::uint64_t begin, std::uint64_t end) {
  return {.address = begin, .size = distance(begin, end), .blocks = {}};
}

void idle_until(model::final_segment& segment, std::uint64_t address) {
  auto const filled = segment.blocks.empty() ? segment.address : end_of(segment.blocks.back());
  if (filled < address) segment.blocks.push_back({filled, distance(filled, address)});
}

}  // namespace

std::uint64_t spare_addresses::take(std::int64_t size) {
  auto const idle = _idle.find(size);
  if (idle == _idle.end()) return std::exchange(_next, _next + room_for(size));
  auto const address = idle->second.back();
  idle->second.pop_back();
  if (idle->second.empty()) _idle.erase(idle);
  return address;
}

void used_ranges::add(std::uint64_t address, std::int64_t size) {
  auto end = address + room_for(size);
  auto next = _ends.upper_bound(address);
  auto const joins_previous =
      next != _ends.begin() && std::prev(next)->second + closed_gap > address;
  auto const range = joins_previous ? std::prev(next) : _ends.emplace_hint(next, address, end);
  end = std::max(end, range->second);
  for (; next != _ends.end() && next->first < end + closed_gap; next = _ends.erase(next)) {
    end = std::max(end, next->second);
  }
  range->second = end;
}

std::vector<model::final_segment> used_ranges::segments() const {
  std::vector<model::final_segment> segments;
  segments.reserve(_ends.size());
  for (auto const& [begin, end] : _ends) segments.push_back(segment_between(begin, end));
  return segments;
}

std::vector<model::final_segment> segments_of(segment_map const& map) {
  std::vector<model::final_segment> segments;
  for (auto at = map.pieces().begin(); at != map.pieces().end(); ++at) {
    auto const& [address, piece] = *at;
    auto const traits = piece.traits;
    if (!map.begins_segment(at)) {
      segments.back().size += piece.size;
      continue;
    }

    segments.push_back(
        {address, piece.size, traits.stream, traits.private_pool, traits.is_expandable, {}});
  }
  return segments;
}

std::vector<model::final_segment> tiled(std::vector<model::final_segment> segments,
                                        std::vector<model::final_block> blocks) {
  std::ranges::sort(blocks, {}, &model::final_block::address);
  std::vector<model::final_segment> added;
  auto segment = segments.begin();
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    auto block = blocks[i];
    if (i + 1 < blocks.size()) {
      block.size = std::min(block.size, distance(block.address, blocks[i + 1].address));
    }
    while (segment != segments.end() && end_of(*segment) <= block.address) ++segment;
    auto& home = segment != segments.end() && segment->address <= block.address
                     ? *segment
                     : added.emplace_back(
                           segment_between(block.address, block.address + room_for(block.size)));
    block.size = std::min(block.size, distance(block.address, end_of(home)));
    idle_until(home, block.address);
    home.blocks.push_back(block);
  }
  std::ranges::move(added, std::back_inserter(segments));
  for (auto& each : segments) idle_until(each, end_of(each));
  std::ranges::stable_sort(segments, {}, &model::final_segment::address);
  return segments;
}

}  // namespace memprof::exports::snapshot
