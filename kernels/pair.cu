// Each rule answers one question in parallel: which block holds the address just before this event?
// `i` always indexes the order by address, in which an address's events are neighbours.

#include <cub/device/device_scan.cuh>
#include <cuda/functional>

#include "kernels/chunk_view.cuh"
#include "kernels/radix_sort.hpp"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

using engine::pairing;

constexpr bool opens_at(chunk_view const& view, std::uint32_t i) {
  return view.opens(view.by_address[i]);
}

constexpr bool follows_alloc(chunk_view const& view, std::uint32_t i) {
  return !view.starts_group[i] && opens_at(view, i - 1);
}

/// Writes the outcome of event `i`, given the row that holds its address, or `no_row`.
__device__ void settle(chunk_view const& view, std::uint32_t i, std::uint32_t holder) {
  auto const row = view.by_address[i];
  auto what = view.starts_group[i] ? outcome::closed_older : outcome::stray;
  if (view.opens(row)) {
    auto const contested = view.pairs == pairing::first_wins ? outcome::ignored : outcome::reopened;
    what = holder == no_row ? outcome::opened : contested;
  } else if (holder != no_row) {
    what = outcome::closed;
  }
  bool const ends_holder = engine::ends_known_block(what);
  view.what[row] = what;
  view.ends[row] = ends_holder ? holder : no_row;
  if (ends_holder) view.ended_by[holder] = row;
}

/// The holder is simply the previous event, if that is an allocation.
void pair_with_latest(device_chunk const& chunk) {
  for_each_index(chunk.row_count(), chunk.stream,
                 [view = chunk_view{chunk}] __device__(std::uint32_t i) {
                   settle(view, i, follows_alloc(view, i) ? view.by_address[i - 1] : no_row);
                 });
}

struct start_of_alloc_run {
  chunk_view view;
  constexpr std::uint32_t operator()(std::uint32_t i) const {
    return opens_at(view, i) && !follows_alloc(view, i) ? i : 0;
  }
};

/// The holder is the first of the allocations just before the event, which a max-scan hands down.
void pair_with_first(device_chunk const& chunk) {
  chunk_view const view{chunk};
  device_buffer<std::uint32_t> const run_starts{chunk.row_count(), chunk.stream};
  run_cub("pairing", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, sequence_of(start_of_alloc_run{view}),
                                          run_starts.data(), ::cuda::maximum<>{}, chunk.row_count(),
                                          chunk.stream);
  });
  for_each_index(chunk.row_count(), chunk.stream,
                 [view, starts = run_starts.data()] __device__(std::uint32_t i) {
                   settle(view, i,
                          follows_alloc(view, i) ? view.by_address[starts[i - 1]] : no_row);
                 });
}

/// The function x -> max(x + shift, floor). A stack's depth is clamped at 0, so adding up the
/// events is not associative; composing these functions is.
struct depth_change {
  std::int32_t shift;
  std::int32_t floor;
  std::int32_t restarts;  ///< Non-zero if a group starts within: what came before does not count.

  constexpr std::uint32_t from_empty() const {
    return static_cast<std::uint32_t>(shift > floor ? shift : floor);
  }
};

struct depth_change_of {
  chunk_view view;
  constexpr depth_change operator()(std::uint32_t i) const {
    return {opens_at(view, i) ? 1 : -1, 0, view.starts_group[i] ? 1 : 0};
  }
};

struct compose {
  constexpr depth_change operator()(depth_change first, depth_change then) const {
    if (then.restarts != 0) return then;
    auto const floor = first.floor + then.shift;
    return {first.shift + then.shift, floor > then.floor ? floor : then.floor, first.restarts};
  }
};

/// Sorted stably by their depth in the stack, a matched free directly follows its allocation.
void pair_as_stack(device_chunk const& chunk) {
  chunk_view const view{chunk};
  device_buffer<depth_change> const changes{chunk.row_count(), chunk.stream};
  run_cub("pairing", chunk.stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, sequence_of(depth_change_of{view}),
                                          changes.data(), compose{}, chunk.row_count(),
                                          chunk.stream);
  });
  device_buffer<std::int64_t> const depths{chunk.row_count(), chunk.stream};
  for_each_index(chunk.row_count(), chunk.stream,
                 [view, after = changes.data(), out = depths.data()] __device__(std::uint32_t i) {
                   if (opens_at(view, i)) {
                     out[i] = after[i].from_empty();
                   } else {
                     out[i] = view.starts_group[i] ? 0 : after[i - 1].from_empty();
                   }
                 });
  auto const by_depth = stable_order(depths.data(), chunk.row_count(), chunk.stream);
  for_each_index(
      chunk.row_count(), chunk.stream,
      [view, depth = depths.data(), order = by_depth.indices.data()] __device__(std::uint32_t k) {
        bool const matched = depth[order[k]] > 0 && !opens_at(view, order[k]);
        settle(view, order[k], matched ? view.by_address[order[k - 1]] : no_row);
      });
}

/// Without addresses, a free stands for the block that it ends.
void pair_with_self(device_chunk const& chunk) {
  for_each_index(chunk.row_count(), chunk.stream,
                 [view = chunk_view{chunk}] __device__(std::uint32_t row) {
                   view.what[row] = view.opens(row) ? outcome::opened : outcome::closed;
                   view.ends[row] = view.opens(row) ? no_row : row;
                 });
}

}  // namespace

void pair(device_chunk& chunk) {
  chunk.what = {chunk.row_count(), chunk.stream};
  chunk.ends = {chunk.row_count(), chunk.stream};
  chunk.ended_by = {chunk.row_count(), chunk.stream};
  chunk.ended_by.fill_bytes(0xFF);
  switch (chunk.pairs) {
    case pairing::replace:
    case pairing::last_wins: pair_with_latest(chunk); break;
    case pairing::first_wins: pair_with_first(chunk); break;
    case pairing::lifo: pair_as_stack(chunk); break;
    case pairing::none: pair_with_self(chunk); break;
  }
}

device_buffer<position> partner_positions(device_chunk const& chunk) {
  device_buffer<position> partners{chunk.events, chunk.stream};
  for_each_index(chunk.events, chunk.stream,
                 [view = chunk_view{chunk}, out = partners.data()] __device__(std::uint32_t event) {
                   auto const row = view.carried + event;
                   if (view.ends[row] != no_row && view.ends[row] != row) {
                     out[event] = view.position_of(view.ends[row]);
                   } else {
                     out[event] = view.what[row] == outcome::closed_older ? engine::before_trace
                                                                          : engine::no_position;
                   }
                 });
  return partners;
}

}  // namespace memprof::cuda
