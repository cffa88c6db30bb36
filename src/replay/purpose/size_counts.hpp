#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace memprof::replay {

/// How many blocks there are of each size.
class size_counts {
 public:
  void add(std::int64_t size, std::int64_t count = 1) { _counts[size] += count; }

  std::int64_t operator[](std::int64_t size) const {
    auto const found = _counts.find(size);
    return found == _counts.end() ? 0 : found->second;
  }

  /// Removes one, if there is one.
  bool take(std::int64_t size) {
    auto const found = _counts.find(size);
    if (found == _counts.end() || found->second <= 0) return false;
    --found->second;
    return true;
  }

  /// The same for any size within `slack` of that one.
  bool take_near(std::int64_t size, std::int64_t slack) {
    constexpr int most_tried = 64;
    auto each = _counts.lower_bound(size - slack);
    for (int tried = 0; tried < most_tried && each != _counts.end() && each->first <= size + slack;
         ++tried, ++each) {
      if (take(each->first)) return true;
    }
    return false;
  }

  void raise_to(size_counts const& other) {
    for (auto const& [size, count] : other) _counts[size] = std::max(_counts[size], count);
  }

  std::int64_t bytes() const {
    std::int64_t sum = 0;
    for (auto const& [size, count] : _counts) sum += size * std::max<std::int64_t>(0, count);
    return sum;
  }

  using iterator = std::map<std::int64_t, std::int64_t>::const_iterator;
  iterator begin() const { return _counts.begin(); }
  iterator end() const { return _counts.end(); }

 private:
  std::map<std::int64_t, std::int64_t> _counts;
};

}  // namespace memprof::replay
