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
  /// Has addresses only if `pairs` looks at them.
  device_rows(std::size_t rows, engine::pairing pairs, stream_view stream)
      : kind{rows, stream},
        address{pairs == engine::pairing::none ? 0 : rows, stream},
        size{rows, stream},
        site{rows, stream} {}

  void copy_front(device_rows const& source) {
    kind.copy_front(source.kind);
    address.copy_front(source.address);
    size.copy_front(source.size);
    site.copy_front(source.site);
  }

  device_buffer<event_kind> kind;
  device_buffer<std::uint64_t> address;
  device_buffer<std::int64_t> size;
  device_buffer<site_id> site;
};

/// Whole series, end to end and in file order, from which chunks are gathered.
struct held_series {
  stream_view stream;
  device_ranges series;
  device_buffer<std::int64_t> keys;
  device_buffer<std::uint32_t> order;  ///< By position, the row within the series.
  device_rows rows;
  device_buffer<std::int64_t> counter;  ///< Empty if no series has one.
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
  stream_view stream;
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
