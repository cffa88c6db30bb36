#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "model/column.hpp"

// The standard library's stable algorithms take scratch space from the heap, beyond any budget.

namespace memprof::model {

/// Stably merges the sorted parts of `values` before and from `middle`, neither of them empty.
template <typename T, typename Less>
void merge_halves(std::span<T> values, std::size_t middle, column<T>& scratch, Less less) {
  scratch.store().pace();  // The binary search reads scattered rows.
  auto* right = values.data() + middle;
  auto* const end = values.data() + values.size();
  // Parts of a nearly ordered trace overlap only at their ends, and only the overlap moves.
  auto* out = std::upper_bound(values.data(), right, *right, less);
  scratch.resize(0);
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

template <typename T, typename Less = std::ranges::less, typename Key = std::identity>
void stable_sort(column<T>& values, Less less = {}, Key key = {}) {
  auto const before = [&](T const& a, T const& b) {
    return less(std::invoke(key, a), std::invoke(key, b));
  };
  if (std::is_sorted(values.begin(), values.end(), before)) return;
  auto const part = [&](std::size_t first, std::size_t length) {
    return std::span{values}.subspan(first, std::min(length, values.size() - first));
  };
  constexpr std::size_t run = std::size_t{1} << 15;
  for (std::size_t first = 0; first < values.size(); first += run) {
    values.store().pace();
    auto* const begin = values.begin() + first;
    auto* const end = begin + part(first, run).size();
    if (!sort_nearly_ordered(begin, end, before)) std::stable_sort(begin, end, before);
  }
  column<T> scratch{values.store()};
  for (auto width = run; width < values.size(); width *= 2) {
    for (std::size_t first = 0; first + width < values.size(); first += 2 * width) {
      merge_halves(part(first, 2 * width), width, scratch, before);
    }
  }
}

}  // namespace memprof::model
