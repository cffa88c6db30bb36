#pragma once

#include <bit>
#include <cstring>

namespace memprof::readers {

static_assert(std::endian::native == std::endian::little);

/// The little-endian number whose bytes start at `at`.
template <typename Number>
Number number_at(char const* at) {
  Number number{};
  std::memcpy(&number, at, sizeof number);
  return number;
}

}  // namespace memprof::readers
