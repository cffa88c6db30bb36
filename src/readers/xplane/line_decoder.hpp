#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/column.hpp"
#include "readers/xplane/vocabulary.hpp"

namespace memprof::readers::xplane {

/// A string value: written out in old files, a reference to the stat table in new ones.
struct text {
  char const* data = nullptr;
  std::uint32_t size = 0;
  model::string_id referenced{};

  std::string_view written() const { return {data, size}; }
  bool empty() const { return size == 0 && referenced == model::string_id::empty; }
};

/// Which stats an event has.
struct stat_set {
  std::uint32_t bits = 0;

  bool has(stat_role role) const { return (bits >> static_cast<int>(role) & 1) != 0; }
  bool produces() const { return has(stat_role::producer_type) && has(stat_role::producer_id); }
  bool consumes() const { return has(stat_role::consumer_type) && has(stat_role::consumer_id); }
};

/// A number that the event lacks is 0.
struct memory_details {
  std::size_t event = 0;  ///< In the piece.
  std::uint64_t address = 0;
  std::int64_t size = 0;
  std::int64_t requested = 0;
  std::int64_t counter = 0;
  std::int64_t stack_reserved = 0;
  std::int64_t available = 0;
  std::int64_t lifetime_peak = 0;
  double fragmentation = 0;
  std::int64_t data_type = 0;
  std::int64_t step = 0;
  std::int64_t device_index = 0;
  std::string_view allocator;
  text op;
  text region;
  text shape;
  stat_set stats;
  std::uint8_t unusual_types = 0;
  bool is_named_by_index = false;
};

/// A type and an id, which tie the event that produces them to those that consume them.
struct context {
  std::int64_t first = 0;
  std::int64_t second = 0;

  auto operator<=>(context const&) const = default;
};

/// What ties an event to others beyond nesting.
struct link_details {
  context produced;
  context consumed;
  std::int64_t run = 0;
  std::int64_t iteration = 0;
  std::int64_t root_level = 0;
  stat_set stats;
  event_role role = event_role::other;
};

/// Times are on the line's own clock.
struct host_event {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  model::frame_id frame{};
  event_role role = event_role::other;
  bool is_async = false;
  bool has_links = false;

  bool is_memory() const {
    return role == event_role::allocation || role == event_role::deallocation;
  }
};

/// An event that says which compiled module it belongs to.
struct launch {
  std::int64_t begin = 0;
  std::int64_t program_id = 0;
};

/// Some consecutive fields of one line. `memory` and `links` follow the events that have them.
struct line_piece {
  std::uint32_t line = 0;
  std::string_view bytes;

  std::optional<std::int64_t> id;
  std::optional<std::string_view> name;
  std::optional<std::int64_t> timestamp_ns;
  model::column<host_event> events;
  model::column<memory_details> memory;
  model::column<link_details> links;
  model::column<launch> launches;
};

/// Fills `piece` from its `bytes`. Pieces are independent, and their columns are reused.
/// @throws protozero::exception
void decode(line_piece& piece, vocabulary const& words);

}  // namespace memprof::readers::xplane
