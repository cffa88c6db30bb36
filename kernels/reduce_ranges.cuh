#pragma once

#include <cub/device/device_segmented_reduce.cuh>
#include <vector>

#include "engine/backend.hpp"
#include "kernels/primitives.cuh"

namespace memprof::cuda {

/// For each range, `value_of` its indices joined by `join`, which must commute.
///
/// A thread block takes one piece of a range, and the host joins the few pieces. A reduction by key
/// would need no pieces, but with values this wide its look-back moves more than its input.
template <typename T, typename ValueOf, typename Join>
std::vector<T> reduce_ranges(char const* doing, engine::edges ranges, ValueOf value_of, Join join,
                             T neutral, stream_view stream) {
  constexpr std::uint32_t longest_piece = 16384;
  std::vector<std::uint32_t> edges;
  for (std::size_t range = 0; range + 1 < ranges.size(); ++range) {
    for (auto at = ranges[range]; at < ranges[range + 1]; at += longest_piece) edges.push_back(at);
  }
  edges.push_back(ranges.back());

  device_buffer<std::uint32_t> const on_device{edges, stream};
  device_buffer<T> const pieces{edges.size() - 1, stream};
  run_cub(doing, stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, sequence_of(value_of), pieces.data(),
                                              static_cast<int>(pieces.size()), on_device.data(),
                                              on_device.data() + 1, join, neutral, stream);
  });

  std::vector<T> joined;
  for (std::size_t piece = 0; auto const& value : pieces.to_host()) {
    if (edges[piece++] == ranges[joined.size()]) joined.push_back(neutral);
    joined.back() = join(joined.back(), value);
  }
  return joined;
}

}  // namespace memprof::cuda
