// The peak and the box filter are one segmented reduction: a peak is a box as wide as its series.

#include <thrust/iterator/discard_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "kernels/primitives.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

using engine::point;

struct point_of {
  position first;
  std::int64_t const* levels;
  constexpr point operator()(std::uint32_t event) const { return {first + event, levels[event]}; }
};

struct keep_higher {
  engine::tie winner;
  constexpr point operator()(point a, point b) const { return engine::higher(a, b, winner); }
};

}  // namespace

std::vector<engine::box> find_boxes(device_chunk const& chunk, engine::edges ranges,
                                    engine::tie winner) {
  device_buffer<std::uint32_t> const edges{ranges, chunk.stream};
  device_buffer<point> const tops{ranges.size() - 1, chunk.stream};
  run_cub("finding maxima", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(
        scratch, bytes, sequence_of(range_finder{edges}), thrust::make_discard_iterator(),
        sequence_of(point_of{chunk.first, chunk.levels.data()}), tops.data(),
        thrust::make_discard_iterator(), keep_higher{winner}, chunk.events, chunk.stream);
  });
  device_buffer<engine::box> const boxes{tops.size(), chunk.stream};
  for_each_index(boxes.size(), chunk.stream,
                 [top = tops.data(), edge = edges.data(), levels = chunk.levels.data(),
                  out = boxes.data()] __device__(std::uint32_t range) {
                   out[range] = {top[range], levels[edge[range + 1] - 1]};
                 });
  return boxes.to_host();
}

}  // namespace memprof::cuda
