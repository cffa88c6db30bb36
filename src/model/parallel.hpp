#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace memprof::model {

/// How many threads this one may share its work with, itself included.
std::size_t available_threads();

/// Calls `task(i)` for each i below `count`, on whichever threads are free, and returns when all
/// calls have. It throws what one of them threw.
void on_free_threads(std::size_t count, std::function<void(std::size_t)> const& task);

/// Enough rows to repay another thread.
inline constexpr std::size_t rows_per_slice = std::size_t{1} << 16;

constexpr std::size_t count_slices(std::size_t rows, std::size_t slice = rows_per_slice) {
  return (rows + slice - 1) / slice;
}

/// Calls `visit(begin, end)` in that way, for slices that cover `rows`.
void for_each_slice(std::size_t rows, auto const& visit, std::size_t slice = rows_per_slice) {
  on_free_threads(count_slices(rows, slice),
                  [&](std::size_t i) { visit(i * slice, std::min(rows, (i + 1) * slice)); });
}

}  // namespace memprof::model
