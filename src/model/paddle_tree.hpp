#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/column.hpp"
#include "model/event_kind.hpp"
#include "model/interning.hpp"

namespace memprof::model {

/// A Paddle trace's host spans and memory events as the file has them, which VisualDL's views need.
struct paddle_tree {
  static constexpr std::uint32_t root = UINT32_MAX;

  enum class role : std::uint8_t {
    op,
    op_inner,
    step,
    annotation,  ///< A layer, a phase of training, or a range that the user named.
    launch,      ///< Kernel launches, and any other type that is newer than VisualDL.
    other,
  };

  struct span {
    /// JSON's `start_time` and `end_time`: nanoseconds from the origin, rounded to 32-bit floats.
    std::int64_t stated_begin = 0;
    std::int64_t stated_end = 0;
    string_id name{};
    std::uint32_t thread = 0;
    std::uint32_t parent = root;
    role type = role::other;
  };

  enum counter : std::uint8_t { allocated, reserved, peak_allocated, peak_reserved };

  struct event {
    std::int64_t time_ns = 0;  ///< On the file's own clock.
    std::uint64_t address = 0;
    std::int64_t size = 0;
    std::array<std::uint64_t, 4> counters{};
    string_id place{};
    std::uint32_t thread = 0;
    std::uint32_t span = root;
    event_kind kind = event_kind::alloc;

    bool is_reservation() const {
      return kind == event_kind::reserve || kind == event_kind::release;
    }
  };

  explicit paddle_tree(column_store& store) : spans{store}, events{store} {}

  column<span> spans;                     ///< In file order.
  column<event> events;                   ///< Likewise.
  std::vector<std::uint64_t> thread_ids;  ///< One for each thread of the trace.
  std::int64_t origin_ns = 0;             ///< When the earliest span began.
  bool from_json = false;
};

}  // namespace memprof::model
