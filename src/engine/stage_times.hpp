#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace memprof::engine {

enum class stage : std::uint8_t {
  transfer,  ///< Copies of whole columns between host and device.
  order,
  sort_by_address,
  pair,
  live_bytes,
  peak,
  live_set,
  totals,
  boxes,
};

inline constexpr auto stage_names = std::to_array<std::string_view>(
    {"transfers", "order by time", "sort by address", "pair", "live bytes", "peak", "live set",
     "totals by site", "box filter"});

/// A stopwatch with one sum of laps for each stage.
class stage_times {
 public:
  void restart() { _lap_start = clock::now(); }

  /// Gives the time since the last lap to `finished`.
  void lap(stage finished) {
    auto const now = clock::now();
    _sums[static_cast<std::size_t>(finished)] += now - _lap_start;
    _lap_start = now;
  }

  double seconds(stage which) const { return _sums[static_cast<std::size_t>(which)].count(); }

 private:
  using clock = std::chrono::steady_clock;

  clock::time_point _lap_start = clock::now();
  std::array<std::chrono::duration<double>, stage_names.size()> _sums{};
};

}  // namespace memprof::engine
