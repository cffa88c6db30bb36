#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "readers/xplane/vocabulary.hpp"

namespace memprof::readers::xplane {

/// A string value: written out in old files, a reference to the stat table in new ones.
struct text {
  std::string_view written;
  model::string_id referenced{};
};

struct memory_details {
  std::optional<std::uint64_t> address;
  std::int64_t size = 0;
  std::int64_t requested = 0;
  std::optional<std::int64_t> counter;
  std::int64_t stack_reserved = 0;
  std::optional<std::int64_t> available;
  std::int64_t lifetime_peak = 0;
  std::optional<double> fragmentation;
  std::optional<std::int64_t> data_type;
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> device_index;  ///< If set, it names the allocator.
  text allocator;
  text op;
  text region;
  text shape;
  std::uint8_t unusual_types = 0;
};

/// A type and an id, which tie the event that produces them to those that consume them.
struct context {
  std::int64_t first = 0;
  std::int64_t second = 0;

  auto operator<=>(context const&) const = default;
};

/// What ties an event to others beyond nesting.
struct link_details {
  std::optional<context> produces;
  std::optional<context> consumes;
  std::optional<std::int64_t> run;
  std::optional<std::int64_t> iteration;
  std::int64_t root_level = 0;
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
  std::vector<host_event> events;
  std::vector<memory_details> memory;
  std::vector<link_details> links;
  std::vector<launch> launches;
};

/// Fills `piece` from its `bytes`. Pieces are independent, and their vectors are reused.
/// @throws protozero::exception
void decode(line_piece& piece, vocabulary const& words);

}  // namespace memprof::readers::xplane
