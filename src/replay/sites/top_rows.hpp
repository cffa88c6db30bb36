#pragma once

#include <fmt/format.h>

#include <vector>

#include "memprof/results.hpp"

namespace memprof::replay {

inline void add_row(site_row& sum, site_row const& part) {
  sum.bytes += part.bytes;
  sum.blocks = sum.blocks.value_or(0) + part.blocks.value_or(0);
}

/// Keeps the first `top` sites (0: all), and sums the others into a last row with `add`.
/// Bytes of unknown origin always keep their own row.
template <typename Row, typename Add>
void keep_top(std::vector<Row>& rows, std::size_t top, Add add) {
  if (top == 0) return;
  std::vector<Row> kept;
  Row other;
  other.kind = row_kind::other;
  std::size_t sites = 0;
  for (auto& row : rows) {
    if (row.kind == row_kind::site && ++sites > top) {
      add(other, row);
    } else {
      kept.push_back(std::move(row));
    }
  }
  if (sites > top) {
    other.site = fmt::format("other ({} more)", sites - top);
    kept.push_back(std::move(other));
  }
  rows = std::move(kept);
}

}  // namespace memprof::replay
