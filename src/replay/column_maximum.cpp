#include "replay/column_maximum.hpp"

#include <vector>

#include "engine/host_resources.hpp"
#include "model/highest.hpp"

namespace memprof::replay {

std::int64_t column_maximum(std::span<std::int64_t const> values) {
  constexpr auto slice = 4 * engine::events_per_slice;
  std::vector<std::int64_t> tops(values.size() / slice + 1, INT64_MIN);
  engine::host_resources{}.for_each_slice(
      values.size(), slice, [&](std::size_t begin, std::size_t end) {
        tops[begin / slice] = model::highest(values.subspan(begin, end - begin));
      });
  return model::highest(tops);
}

}  // namespace memprof::replay
