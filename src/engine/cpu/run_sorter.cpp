#include "engine/cpu/run_sorter.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace memprof::engine::cpu {

void run_sorter::sort(std::span<std::int64_t const> keys, std::span<std::uint32_t> order) {
  _late.resize(0);
  std::size_t punctual = 0;
  auto latest = INT64_MIN;
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    if (keys[i] < latest) [[unlikely]] {
      _late.push_back({keys[i], i});
      continue;
    }
    latest = keys[i];
    order[punctual++] = i;
  }
  sort_late();

  // In place, from the back. A punctual key always precedes a late one that it equals.
  auto out = order.size();
  for (auto late = _late.size(); late-- > 0;) {
    auto const [key, index] = _late[late];
    while (punctual > 0 && keys[order[punctual - 1]] > key) order[--out] = order[--punctual];
    order[--out] = index;
  }
}

void run_sorter::sort_late() {
  if (std::ranges::is_sorted(_late, {}, &entry::key)) return;
  auto const [lowest, highest] = std::ranges::minmax(_late, {}, &entry::key);
  auto const distance = [base = lowest.key](entry const& e) {
    return static_cast<std::uint64_t>(e.key) - static_cast<std::uint64_t>(base);
  };
  _spare.resize(_late.size());
  for (unsigned shift = 0; shift < 64 && distance(highest) >> shift != 0; shift += 8) {
    auto const digit = [&](entry const& e) { return distance(e) >> shift & 0xFFU; };
    std::array<std::uint32_t, 256> next{};
    for (auto const& e : _late) ++next[digit(e)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (auto const& e : _late) _spare[next[digit(e)]++] = e;
    std::swap(_late, _spare);
  }
}

}  // namespace memprof::engine::cpu
