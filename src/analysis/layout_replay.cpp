#include "analysis/layout_replay.hpp"

#include <algorithm>

namespace memprof::analysis {

bool has_expandable_segments(model::pool const& pool) {
  return pool.final_segments &&
         std::ranges::any_of(*pool.final_segments, &model::final_segment::is_expandable);
}

layout_replay::layout_replay(replayed_pool const& replayed, engine::live_set const& live,
                             std::size_t reserved_rows)
    : _replayed{replayed},
      _reserved{replayed.pool->reserved},
      _traits{*replayed.store},
      _next_event{live.after.at + 1} {
  // A segment that is gone by the dump is taken to be of the usual kind.
  bool const expands = has_expandable_segments(*replayed.pool);
  for (auto const address : _reserved.address) {
    _traits.push_back({.base = expands ? 0 : address, .is_expandable = expands});
  }
  if (replayed.pool->final_segments) rewind_segments(reserved_rows);
  while (_next_reserved < reserved_rows) apply_reserved_row();
  place_blocks(live);
}

void layout_replay::rewind_segments(std::size_t reserved_rows) {
  for (auto const& segment : *_replayed.pool->final_segments) {
    _map.reserve(segment.address, segment.size,
                 {segment.is_expandable ? 0 : segment.address, segment.in_private_pool,
                  segment.is_expandable});
    for (auto const& block : segment.blocks) {
      if (block.state != model::final_block::status::idle) _final_blocks[block.address] = &block;
    }
  }
  for (auto row = _reserved.rows(); row-- > reserved_rows;) {
    auto const address = _reserved.address[row];
    if (opens_block(_reserved.kind[row])) {
      _traits[row] = _map.traits_at(address).value_or(_traits[row]);
      _map.release(address, _reserved.size[row]);
    } else {
      _map.reserve(address, _reserved.size[row], _traits[row]);
    }
  }
  _next_reserved = reserved_rows;
}

void layout_replay::place_blocks(engine::live_set const& live) {
  std::vector<std::pair<std::uint64_t, std::int64_t>> blocks;
  auto const add_event = [&](engine::position at) {
    auto const row = _replayed.row(at);
    blocks.emplace_back(_replayed.table().address[row], _replayed.table().size[row]);
  };
  std::ranges::for_each(live.blocks, add_event);
  for (auto const* block : _replayed.untouched) {
    blocks.emplace_back(block->address, block->requested);
  }
  for (auto at = _next_event; at < _replayed.answer.order.events; ++at) {
    if (_replayed.answer.partners[static_cast<std::size_t>(at)] == engine::before_trace) {
      add_event(at);
    }
  }
  // From the top down, so that each block finds the true gap behind it.
  std::ranges::sort(blocks, std::greater{});
  for (auto const& [address, requested] : blocks) occupy(address, requested);
}

segment_map const& layout_replay::advance(engine::position allocated_events,
                                          std::size_t reserved_rows) {
  auto const& table = _replayed.table();
  for (; _next_event < allocated_events; ++_next_event) {
    auto const row = _replayed.row(_next_event);
    while (_next_reserved < reserved_rows &&
           _reserved.position[_next_reserved] < table.position[row]) {
      apply_reserved_row();
    }
    if (opens_block(table.kind[row])) {
      occupy(table.address[row], table.size[row]);
    } else {
      _map.vacate(table.address[row]);
    }
  }
  while (_next_reserved < reserved_rows) apply_reserved_row();
  return _map;
}

void layout_replay::apply_reserved_row() {
  auto const row = _next_reserved++;
  if (opens_block(_reserved.kind[row])) {
    _map.reserve(_reserved.address[row], _reserved.size[row], _traits[row]);
  } else {
    _map.release(_reserved.address[row], _reserved.size[row]);
  }
}

void layout_replay::occupy(std::uint64_t address, std::int64_t requested) {
  // Only the dump states whole sizes.
  auto const known = _final_blocks.find(address);
  bool const is_in_dump = known != _final_blocks.end() && known->second->requested == requested;
  _map.occupy(address, requested, is_in_dump ? std::optional{known->second->size} : std::nullopt);
}

}  // namespace memprof::analysis
