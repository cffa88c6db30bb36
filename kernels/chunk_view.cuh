#pragma once

#include "kernels/device_chunk.hpp"
#include "kernels/primitives.cuh"

namespace memprof::cuda {

/// A `device_chunk` as kernels see it. Make it after the buffers that they use are allocated.
struct chunk_view {
  explicit chunk_view(device_chunk const& chunk)
      : pairs{chunk.pairs},
        first{chunk.first},
        carried{chunk.carried},
        segment_of_event{chunk.segments.finder()},
        kind{chunk.rows.kind.data()},
        address{chunk.rows.address.data()},
        size{chunk.rows.size.data()},
        site{chunk.rows.site.data()},
        carried_begin{chunk.carried_begin.data()},
        by_address{chunk.by_address.data()},
        starts_group{chunk.starts_group.data()},
        what{chunk.what.data()},
        ends{chunk.ends.data()},
        ended_by{chunk.ended_by.data()} {}

  constexpr bool opens(std::uint32_t row) const { return engine::opens_block(kind[row]); }

  constexpr position position_of(std::uint32_t row) const {
    return row < carried ? carried_begin[row] : first + (row - carried);
  }

  /// Rows are carried only into a chunk of one segment.
  constexpr std::uint32_t segment_of(std::uint32_t row) const {
    return row < carried ? 0 : segment_of_event(row - carried);
  }

  /// Whether the row begins a block that outlives the chunk.
  constexpr bool stays_open(std::uint32_t row) const {
    return engine::begins_block(what[row]) && ended_by[row] == no_row;
  }

  constexpr std::int64_t ended_size(std::uint32_t row) const {
    return ends[row] == no_row ? 0 : size[ends[row]];
  }

  engine::pairing pairs;
  position first;
  std::uint32_t carried;
  range_finder segment_of_event;
  event_kind const* kind;
  std::uint64_t const* address;
  std::int64_t const* size;
  site_id const* site;
  position const* carried_begin;
  std::uint32_t const* by_address;
  bool const* starts_group;
  outcome* what;
  std::uint32_t* ends;
  std::uint32_t* ended_by;
};

}  // namespace memprof::cuda
