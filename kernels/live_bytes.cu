#include <thrust/iterator/discard_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/chunk_view.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

using engine::chunk_tally;

struct change_of {
  chunk_view view;
  constexpr std::int64_t operator()(std::uint32_t event) const {
    auto const row = view.carried + event;
    return engine::level_change(view.pairs, view.what[row], view.size[row], view.ended_size(row));
  }
};

struct tally_of_event {
  chunk_view view;
  std::int64_t const* counter;
  segment_counter const* segments;

  constexpr chunk_tally operator()(std::uint32_t event) const {
    auto const row = view.carried + event;
    auto counts = engine::tally_of(view.what[row], view.size[row], view.ended_size(row));
    auto const segment = view.segment_of_event(event);
    if (segments[segment].recorded != 0) {
      bool const leads = event == view.segment_of_event.edges[segment];
      auto const before = leads ? segments[segment].before : counter[event - 1];
      counts.counter_mismatches = counter[event] - before != change_of{view}(event) ? 1 : 0;
    }
    return counts;
  }
};

struct add_tallies {
  constexpr chunk_tally operator()(chunk_tally a, chunk_tally const& b) const { return a += b; }
};

}  // namespace

std::vector<chunk_tally> sum_levels(device_chunk& chunk, engine::level_source source) {
  chunk_view const view{chunk};
  auto const segments = sequence_of(view.segment_of_event);
  chunk.levels = {chunk.events, chunk.stream};
  if (source == engine::level_source::counter) {
    chunk.levels.copy_front(chunk.counter);
  } else {
    run_cub("summing live bytes", chunk.stream, [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSumByKey(
          scratch, bytes, segments, sequence_of(change_of{view}), chunk.levels.data(), chunk.events,
          ::cuda::std::equal_to<>{}, chunk.stream);
    });
  }

  device_buffer<chunk_tally> const tallies{chunk.segment_counters.size(), chunk.stream};
  tally_of_event const tally{view, chunk.counter.data(), chunk.segment_counters.data()};
  run_cub("counting outcomes", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(
        scratch, bytes, segments, thrust::make_discard_iterator(), sequence_of(tally),
        tallies.data(), thrust::make_discard_iterator(), add_tallies{}, chunk.events, chunk.stream);
  });
  return tallies.to_host();
}

}  // namespace memprof::cuda
