#pragma once

#include <unordered_map>

#include "replay/replayed_pool.hpp"
#include "replay/segments/segment_map.hpp"

namespace memprof::replay {

bool has_expandable_segments(model::pool const& pool);

/// How far those can grow; 0 if the file does not say.
std::int64_t address_span(model::pool const& pool);

/// A snapshot's segments before its first event, all idle.
segment_map starting_segments(model::pool const& pool, model::column_store& store);

/// A snapshot's segments at moments before its dump, from one moment on.
class segment_replay {
 public:
  /// `reserved_rows` precede the moment.
  segment_replay(model::pool const& pool, std::size_t reserved_rows, model::column_store& store);

  /// Moves on until this many rows have happened, but to none at `position` or later in the file.
  void advance(std::size_t reserved_rows, std::int64_t position = INT64_MAX);

  segment_map map;

 private:
  model::event_table const& _reserved;
  model::column<segment_traits> _traits;  ///< Of each reserved row.
  std::size_t _next = 0;
};

/// The same with the blocks in them.
/// The engine gives the blocks at that moment, so only the events after it are walked.
class layout_replay {
 public:
  /// `replayed` needs its partners, and `live` its blocks. `reserved_rows` precede the moment.
  layout_replay(replayed_pool const& replayed, engine::live_set const& live,
                std::size_t reserved_rows);

  /// Moves on until this many events of each series have happened.
  segment_map const& advance(engine::position allocated_events, std::size_t reserved_rows);

 private:
  void place_blocks(engine::live_set const& live);
  void occupy(std::uint64_t address, std::int64_t requested);

  replayed_pool const& _replayed;
  segment_replay _segments;
  std::unordered_map<std::uint64_t, model::final_block const*, model::number_hash> _final_blocks;
  engine::position _next_event;
};

}  // namespace memprof::replay
