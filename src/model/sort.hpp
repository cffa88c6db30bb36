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
    if (!std::is_sorted(begin, end, before)) std::stable_sort(begin, end, before);
  }
  column<T> scratch{values.store()};
  for (auto width = run; width < values.size(); width *= 2) {
    for (std::size_t first = 0; first + width < values.size(); first += 2 * width) {
      merge_halves(part(first, 2 * width), width, scratch, before);
    }
  }
}

}  // namespace memprof::model
