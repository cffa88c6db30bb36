#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "model/column.hpp"
#include "model/parallel.hpp"

// The standard library's stable algorithms take scratch space from the heap, beyond any budget.

namespace memprof::model {

/// Stably merges the sorted parts of `values` before and from `middle`, neither of them empty.
template <typename T, typename Less>
void merge_halves(std::span<T> values, std::size_t middle, column_store& store, Less less) {
  store.pace();  // The binary search reads scattered rows.
  auto* right = values.data() + middle;
  auto* const end = values.data() + values.size();
  // Parts of a nearly ordered trace overlap only at their ends, and only the overlap moves.
  auto* out = std::upper_bound(values.data(), right, *right, less);
  column<T> scratch{store};
  scratch.append({out, right});
  for (auto const& left : scratch) {
    while (right != end && less(*right, left)) *out++ = *right++;
    *out++ = left;
  }
}

/// An insertion sort that gives up once values have moved far. Either way it is stable.
template <typename T, typename Less>
bool sort_nearly_ordered(T* begin, T* end, Less less) {
  std::ptrdiff_t allowed_moves = 1024;
  for (auto* next = begin + 1; next < end; ++next, allowed_moves += 8) {
    if (!less(*next, next[-1])) continue;
    auto const value = *next;
    auto* place = next;
    for (; place != begin && less(value, place[-1]); --place) *place = place[-1];
    *place = value;
    allowed_moves -= next - place;
    if (allowed_moves < 0) return false;
  }
  return true;
}

/// On all threads, which may call `less` and `key` at the same time.
template <typename T, typename Less = std::ranges::less, typename Key = std::identity>
void stable_sort(column<T>& values, Less less = {}, Key key = {}) {
  auto const before = [&](T const& a, T const& b) {
    return less(std::invoke(key, a), std::invoke(key, b));
  };
  constexpr std::size_t run = std::size_t{1} << 14;
  auto const sort_run = [&](std::size_t first, std::size_t last) {
    values.store().pace();
    auto* const begin = values.begin() + first;
    auto* const end = values.begin() + last;
    if (!sort_nearly_ordered(begin, end, before)) std::stable_sort(begin, end, before);
  };
  for_each_slice(values.size(), sort_run, run);
  for (auto width = run; width < values.size(); width *= 2) {
    auto const merge_runs = [&](std::size_t first, std::size_t last) {
      if (last - first > width)
        merge_halves(std::span{values}.subspan(first, last - first), width, values.store(), before);
    };
    for_each_slice(values.size(), merge_runs, 2 * width);
  }
}

}  // namespace memprof::model
