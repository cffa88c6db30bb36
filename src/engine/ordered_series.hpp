#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/records.hpp"
#include "model/column.hpp"

namespace memprof::engine {

/// The part of one series that is in a chunk.
struct piece {
  std::size_t series = 0;
  position begin = 0;  ///< In the series.
  std::uint32_t length = 0;
  std::uint32_t offset = 0;  ///< In the chunk.
  std::int64_t counter_before = 0;

  position end() const { return begin + length; }
};

struct series_time {
  std::size_t series = 0;
  std::int64_t time = 0;
};

struct series_position {
  std::size_t series = 0;
  position at = 0;
};

/// Some series in replay order, wherever that order is kept: on the host, or on a device.
/// Each question takes a list, since a device is waited for once for each call.
class ordered_series {
 public:
  virtual ~ordered_series() = default;

  /// How many rows take part.
  virtual std::int64_t events(std::size_t series) const = 0;
  /// True if every row takes part, and each position is its own row.
  virtual bool is_in_file_order(std::size_t series) const = 0;

  /// For each time, how many events of its series are earlier.
  virtual std::vector<position> events_before(std::span<series_time const> times) = 0;
  virtual std::vector<std::int64_t> rows_at(std::span<series_position const> positions) = 0;

  /// Loads a chunk into the back end's stages, and calls `use`.
  /// `pieces` is either consecutive whole series, or the next piece of one series.
  virtual void with_chunk(std::span<piece const> pieces, std::function<void()> const& use) = 0;

  /// For each series, its rows by position; empty for one in file order. Call it last.
  virtual std::vector<model::column<std::int64_t>> take_rows() = 0;
};

}  // namespace memprof::engine
