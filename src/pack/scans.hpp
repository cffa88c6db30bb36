#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>

#include "model/event_table.hpp"

// Tests of whole columns, on all cores. No loop has a branch, so that each runs as fast as memory.

namespace memprof::pack {

/// Folds what `scan` says of each part of `rows`.
template <typename T, typename Result>
Result scan_parts(std::span<T const> rows, Result neutral, auto scan, auto fold) {
  constexpr std::size_t rows_for_a_task = std::size_t{1} << 16;
  if (rows.size() <= rows_for_a_task) return scan(rows);
  return tbb::parallel_reduce(
      tbb::blocked_range<std::size_t>{0, rows.size(), rows_for_a_task}, neutral,
      [&](auto const& part, Result so_far) {
        return fold(so_far, scan(rows.subspan(part.begin(), part.size())));
      },
      fold);
}

template <typename T>
bool holds_for_all(std::span<T const> rows, auto test) {
  auto const scan = [test](std::span<T const> part) {
    // As wide as a row, if that is small: vectors then need no conversion.
    std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint32_t> failures = 0;
    for (auto const& row : part) failures |= static_cast<decltype(failures)>(!test(row));
    return failures == 0;
  };
  return scan_parts(rows, true, scan, std::logical_and{});
}

/// Whether every value lies from `-limit` to `limit`, which is at most `magnitude_limit`.
inline bool all_within(std::span<std::int64_t const> values, std::int64_t limit) {
  auto const scan = [reach = static_cast<std::uint64_t>(limit)](auto part) {
    // Plain x86-64 cannot compare vectors of 64 bits, but it can collect their signs.
    std::uint64_t signs = 0;
    for (auto const value : part) {
      auto const bits = static_cast<std::uint64_t>(value);
      signs |= (reach + bits) | (reach - bits);
    }
    return signs >> 63 == 0;
  };
  return scan_parts(values, true, scan, std::logical_and{});
}

/// Whether none is negative, and all together stay within `magnitude_limit`.
inline bool are_sizes(std::span<std::int64_t const> values) {
  static constexpr std::uint64_t too_much = model::magnitude_limit + 1;
  auto const scan = [](auto part) {
    std::uint64_t sum = 0;
    std::uint64_t signs = 0;  // A sum of numbers without the top bit sets it before it wraps.
    for (auto const value : part) {
      sum += static_cast<std::uint64_t>(value);
      signs |= static_cast<std::uint64_t>(value) | sum;
    }
    return signs >> 63 == 0 ? std::min(sum, too_much) : too_much;
  };
  auto const add = [](std::uint64_t a, std::uint64_t b) { return std::min(a + b, too_much); };
  return scan_parts(values, std::uint64_t{0}, scan, add) < too_much;
}

}  // namespace memprof::pack
