#include "replay/column_maximum.hpp"

#include <vector>

#include "model/highest.hpp"
#include "model/parallel.hpp"

namespace memprof::replay {

std::int64_t column_maximum(std::span<std::int64_t const> values) {
  constexpr auto slice = 4 * model::rows_per_slice;
  std::vector<std::int64_t> tops(values.size() / slice + 1, INT64_MIN);
  model::for_each_slice(
      values.size(),
      [&](std::size_t begin, std::size_t end) {
        tops[begin / slice] = model::highest(values.subspan(begin, end - begin));
      },
      slice);
  return model::highest(tops);
}

}  // namespace memprof::replay
