#include <cub/device/device_scan.cuh>

#include "kernels/chunk_view.cuh"
#include "kernels/reduce_ranges.cuh"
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
    auto const what = view.what[row];
    auto const size = view.size[row];
    auto const ended_size = view.ended_size(row);
    auto counts = engine::tally_of(what, size, ended_size);
    auto const segment = view.segment_of_event(event);
    if (segments[segment].recorded) {
      bool const leads = event == view.segment_of_event.edges[segment];
      auto const before = leads ? segments[segment].before : counter[event - 1];
      auto const change = engine::level_change(view.pairs, what, size, ended_size);
      counts.counter_mismatches = counter[event] - before != change ? 1 : 0;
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
  chunk.levels = {chunk.events, chunk.stream};
  if (source == engine::level_source::counter) {
    chunk.levels.copy_front(chunk.counter);
  } else {
    run_cub("summing live bytes", chunk.stream, [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSumByKey(
          scratch, bytes, sequence_of(view.segment_of_event), sequence_of(change_of{view}),
          chunk.levels.data(), chunk.events, ::cuda::std::equal_to<>{}, chunk.stream);
    });
  }

  tally_of_event const tally{view, chunk.counter.data(), chunk.segment_counters.data()};
  return reduce_ranges("counting outcomes", chunk.segments.edges(), tally, add_tallies{},
                       chunk_tally{}, chunk.stream);
}

}  // namespace memprof::cuda
