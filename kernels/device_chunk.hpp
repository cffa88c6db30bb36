#pragma once

#include <cstdint>

#include "engine/backend.hpp"
#include "kernels/ranges.hpp"
#include "kernels/runtime.hpp"

namespace memprof::cuda {

using engine::event_kind;
using engine::outcome;
using engine::position;
using engine::site_id;

inline constexpr std::uint32_t no_row = UINT32_MAX;
/// CUB counts items in signed 32-bit integers.
inline constexpr std::size_t max_rows = INT32_MAX;

struct device_rows {
  device_rows() = default;
  device_rows(std::size_t rows, cudaStream_t stream)
      : kind{rows, stream}, address{rows, stream}, size{rows, stream}, site{rows, stream} {}

  device_buffer<event_kind> kind;
  device_buffer<std::uint64_t> address;
  device_buffer<std::int64_t> size;
  device_buffer<site_id> site;
};

/// What one chunk leaves to the next, as rows to put in front of it: an allocation for each open
/// block, and a free to mark each other address as seen.
struct carry {
  device_rows rows;
  device_buffer<position> begin;
};

struct segment_counter {
  std::int64_t before = 0;
  bool recorded = false;
};

/// A chunk and what the stages have made of it. Its rows are the carried ones, then its events.
struct device_chunk {
  cudaStream_t stream = nullptr;
  engine::pairing pairs{};
  position first = 0;
  bool last = true;
  std::uint32_t carried = 0;
  std::uint32_t events = 0;

  device_rows rows;
  device_buffer<position> carried_begin;
  device_ranges segments;  ///< In events.
  device_buffer<segment_counter> segment_counters;
  device_buffer<std::int64_t> counter;  ///< By event; empty if no segment has one.

  // From `sort_by_address`. A group is one address in one segment.
  device_buffer<std::uint32_t> by_address;
  device_buffer<bool> starts_group;

  // From `pair`, by row.
  device_buffer<outcome> what;
  device_buffer<std::uint32_t> ends;      ///< The row of the block that this row ends, or `no_row`.
  device_buffer<std::uint32_t> ended_by;  ///< The reverse.

  // From `sum_levels`, by event.
  device_buffer<std::int64_t> levels;

  std::uint32_t row_count() const { return carried + events; }
};

}  // namespace memprof::cuda
