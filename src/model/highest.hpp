#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace memprof::model {

/// `INT64_MIN` if there are no values. Faster than one running maximum, which waits for itself.
inline std::int64_t highest(std::span<std::int64_t const> values) {
  std::array tops{INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN};
  for (; values.size() >= tops.size(); values = values.subspan(tops.size())) {
    for (std::size_t i = 0; i < tops.size(); ++i) tops[i] = std::max(tops[i], values[i]);
  }
  for (auto const value : values) tops[0] = std::max(tops[0], value);
  return std::ranges::max(tops);
}

}  // namespace memprof::model
