#include "replay/segments/layout_replay.hpp"

namespace memprof::replay {
namespace {

/// Of each reserved row. A segment that is gone by the dump is taken to be like the others, and in
/// the pool that its events name.
model::column<segment_traits> usual_traits(model::pool const& pool, model::column_store& store) {
  bool const expands = has_expandable_segments(pool);
  model::column<segment_traits> traits{store};
  for (std::size_t row = 0; row < pool.reserved.rows(); ++row) {
    traits.push_back({.base = expands ? 0 : pool.reserved.address[row],
                      .private_pool = pool.reserved.private_pool[row],
                      .is_expandable = expands,
                      .stream = pool.reserved.stream[row]});
  }
  return traits;
}

/// The segments of the dump, with all but the first `reserved_rows` undone. Those that are still
/// there at the dump correct their `traits`.
segment_map rewind_segments(model::pool const& pool, std::size_t reserved_rows,
                            std::span<segment_traits> traits) {
  segment_map map;
  for (auto const& segment : *pool.final_segments) {
    map.reserve(segment.address, segment.size,
                {segment.is_expandable ? 0 : segment.address, segment.private_pool,
                 segment.is_expandable, segment.stream});
  }
  auto const& reserved = pool.reserved;
  for (auto row = reserved.rows(); row-- > reserved_rows;) {
    auto const address = reserved.address[row];
    if (opens_block(reserved.kind[row])) {
      traits[row] = map.traits_at(address).value_or(traits[row]);
      map.release(address, reserved.size[row]);
    } else {
      map.reserve(address, reserved.size[row], traits[row]);
    }
  }
  return map;
}

}  // namespace

bool has_expandable_segments(model::pool const& pool) {
  return pool.final_segments &&
         std::ranges::any_of(*pool.final_segments, &model::final_segment::is_expandable);
}

std::int64_t address_span(model::pool const& pool) {
  if (!has_expandable_segments(pool)) return 0;
  return std::ranges::max_element(*pool.final_segments, {}, &model::final_segment::address_span)
      ->address_span;
}

segment_map starting_segments(model::pool const& pool, model::column_store& store) {
  auto traits = usual_traits(pool, store);
  return rewind_segments(pool, 0, traits);
}

segment_replay::segment_replay(model::pool const& pool, std::size_t reserved_rows,
                               model::column_store& store)
    : _reserved{pool.reserved}, _traits{usual_traits(pool, store)} {
  if (pool.final_segments) {
    map = rewind_segments(pool, reserved_rows, _traits);
    _next = reserved_rows;
  }
  advance(reserved_rows);
}

void segment_replay::advance(std::size_t reserved_rows, std::int64_t position) {
  for (; _next < reserved_rows && _reserved.position[_next] < position; ++_next) {
    if (opens_block(_reserved.kind[_next])) {
      map.reserve(_reserved.address[_next], _reserved.size[_next], _traits[_next]);
    } else {
      map.release(_reserved.address[_next], _reserved.size[_next]);
    }
  }
}

layout_replay::layout_replay(replayed_pool const& replayed, engine::live_set const& live,
                             std::size_t reserved_rows)
    : _replayed{replayed},
      _segments{*replayed.pool, reserved_rows, *replayed.store},
      _next_event{live.after.at + 1} {
  if (auto const& segments = replayed.pool->final_segments) {
    for (auto const& segment : *segments) {
      for (auto const& block : segment.blocks) {
        if (block.state != model::final_block::status::idle) _final_blocks[block.address] = &block;
      }
    }
  }
  place_blocks(live);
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
    if (_replayed.partner(at) == engine::before_trace) {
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
    _segments.advance(reserved_rows, table.position[row]);
    if (opens_block(table.kind[row])) {
      occupy(table.address[row], table.size[row]);
    } else {
      _segments.map.vacate(table.address[row]);
    }
  }
  _segments.advance(reserved_rows);
  return _segments.map;
}

void layout_replay::occupy(std::uint64_t address, std::int64_t requested) {
  // Only the dump states whole sizes.
  auto const known = _final_blocks.find(address);
  bool const is_in_dump = known != _final_blocks.end() && known->second->requested == requested;
  _segments.map.occupy(address, requested,
                       is_in_dump ? std::optional{known->second->size} : std::nullopt);
}

}  // namespace memprof::replay
