#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

// The scales of a plot. Doubles only place ink here; every figure that is printed is exact.

namespace memprof::exports {

struct axis_unit {
  std::string_view name;
  double size = 1;
};

/// A range of values, with ticks at round numbers of a unit that suits it.
class axis {
 public:
  /// `units` grow, and the first is the least distance between ticks.
  axis(double low, double high, std::span<axis_unit const> units, int most_ticks)
      : _low{low}, _high{std::max(high, low + units.front().size)}, _unit{units.front()} {
    for (auto const& unit : units) {
      if (std::max(std::abs(_low), std::abs(_high)) >= 2 * unit.size) _unit = unit;
    }
    auto const least = std::max((_high - _low) / most_ticks, units.front().size) / _unit.size;
    auto const power = std::pow(10.0, std::floor(std::log10(least)));
    for (auto const factor : {10, 5, 2, 1}) {
      if (factor * power >= least) _step = factor * power;
    }
  }

  std::string_view unit() const { return _unit.name; }
  double high() const { return _high; }

  /// From 0 at the low end to 1 at the high one.
  double share(double value) const { return (value - _low) / (_high - _low); }

  /// Calls `visit(share, label)`.
  void for_each_tick(auto visit) const {
    auto const decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(_step) - 1e-9)));
    auto const apart = _step * _unit.size;
    auto const last = std::llround(std::floor(_high / apart + 1e-9));
    for (auto tick = std::llround(std::ceil(_low / apart - 1e-9)); tick <= last; ++tick) {
      auto const steps = static_cast<double>(tick);
      visit(share(steps * apart), fmt::format("{:.{}f}", steps * _step, decimals));
    }
  }

 private:
  double _low;
  double _high;
  axis_unit _unit;
  double _step = 1;  ///< In units.
};

}  // namespace memprof::exports
