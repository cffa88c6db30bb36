// The peak and the box filter are one segmented reduction: a peak is a box as wide as its series.

#include "kernels/reduce_ranges.cuh"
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

std::vector<engine::box> find_boxes(device_chunk const& chunk, engine::edges edges,
                                    engine::tie winner) {
  device_buffer<std::uint32_t> const ends{edges.subspan(1), chunk.stream};
  device_buffer<std::int64_t> const end_levels{ends.size(), chunk.stream};
  for_each_index(
      ends.size(), chunk.stream,
      [end = ends.data(), levels = chunk.levels.data(), out = end_levels.data()] __device__(
          std::uint32_t range) { out[range] = levels[end[range] - 1]; });
  auto const tops =
      reduce_ranges("finding maxima", edges, point_of{chunk.first, chunk.levels.data()},
                    keep_higher{winner}, point{.level = INT64_MIN}, chunk.stream);
  std::vector<engine::box> boxes;
  boxes.reserve(tops.size());
  for (auto const level : end_levels.to_host()) boxes.push_back({tops[boxes.size()], level});
  return boxes;
}

}  // namespace memprof::cuda
