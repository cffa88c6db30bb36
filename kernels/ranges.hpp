#pragma once

#include <cstdint>
#include <vector>

#include "engine/backend.hpp"
#include "kernels/runtime.hpp"

namespace memprof::cuda {

/// How many of the sorted `values` are below `bound`.
template <typename Values, typename T>
constexpr std::uint32_t count_below(Values values, std::uint32_t count, T bound) {
  std::uint32_t low = 0;
  for (auto high = count; low < high;) {
    auto const middle = low + (high - low) / 2;
    if (values[middle] < bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Which range holds an index. Work is divided by element, so uneven ranges cost nothing extra.
struct range_finder {
  /// Each stretch of this many indices has a signpost, which leaves a step or two to search.
  static constexpr std::uint32_t stretch = 1024;

  constexpr std::uint32_t operator()(std::uint32_t index) const {
    if (ranges == 1) return 0;
    auto const first = signposts[index / stretch];
    auto const last = signposts[index / stretch + 1];
    return first + count_below(edges + first + 1, last - first, index + 1);
  }

  std::uint32_t const* edges;
  std::uint32_t const* signposts;
  std::uint32_t ranges;
};

/// Ranges on the device, with what it takes to search them.
class device_ranges {
 public:
  device_ranges() = default;
  device_ranges(engine::edges edges, stream_view stream)
      : _edges{edges.begin(), edges.end()}, _stored{with_signposts(), stream} {}

  engine::edges edges() const { return _edges; }
  std::uint32_t count() const { return static_cast<std::uint32_t>(_edges.size() - 1); }
  std::uint32_t length(std::uint32_t range) const { return _edges[range + 1] - _edges[range]; }
  std::uint32_t range_of(std::uint32_t index) const {
    return count_below(_edges.data() + 1, count() - 1, index + 1);
  }

  range_finder finder() const { return {_stored.data(), _stored.data() + _edges.size(), count()}; }

 private:
  std::vector<std::uint32_t> with_signposts() const {
    auto stored = _edges;
    if (count() == 1) return stored;
    for (std::uint32_t i = 0; i < _edges.back() + range_finder::stretch; i += range_finder::stretch)
      stored.push_back(range_of(i));
    return stored;
  }

  std::vector<std::uint32_t> _edges;
  device_buffer<std::uint32_t> _stored;
};

}  // namespace memprof::cuda
