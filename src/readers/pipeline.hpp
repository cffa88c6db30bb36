#pragma once

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "model/parallel.hpp"
#include "model/stage_clock.hpp"

namespace memprof::readers {

/// How many pieces of one file a pipeline holds. Its serial stages cannot keep more threads busy,
/// and every file that is open has its own.
inline std::size_t pieces_in_flight() {
  return std::min<std::size_t>(2 * model::available_threads(), 32);
}

/// Two stages of a pipeline: any thread calls `shared`, and then `in_order` gets the pieces in
/// order.
template <typename Piece>
auto two_stages(std::string_view shared_name, auto const& shared, std::string_view ordered_name,
                auto const& in_order) {
  using enum tbb::filter_mode;
  using enum model::runs_on;
  auto const first = [shared_name, &shared](Piece next) {
    model::timed_stage const timed{shared_name, all_threads};
    shared(*next);
    return next;
  };
  auto const second = [ordered_name, &in_order](Piece next) {
    model::timed_stage const timed{ordered_name, one_thread};
    in_order(*next);
    return next;
  };
  return tbb::make_filter<Piece, Piece>(parallel, first) &
         tbb::make_filter<Piece, Piece>(serial_in_order, second);
}

/// Takes a file through its stages. `cut` fills the next piece, or returns false at the end; any
/// thread calls `decode`; and `commit` gets the pieces in order. Two more stages may follow in the
/// same way: see shared_trace.hpp. Pieces leave in the order in which they enter, so `ring` is
/// reused safely.
void run_pipeline(auto& ring, auto const& cut, auto const& decode, auto const& commit,
                  auto const&... fill_and_name) {
  using enum tbb::filter_mode;
  using piece = decltype(&ring.front());
  std::size_t started = 0;
  auto const first = [&](tbb::flow_control& control) {
    model::timed_stage const timed{"cut", model::runs_on::one_thread};
    auto& next = ring[started++ % ring.size()];
    if (!cut(next)) control.stop();
    return &next;
  };
  auto stages = tbb::make_filter<void, piece>(serial_in_order, first) &
                two_stages<piece>("decode", decode, "commit", commit);
  if constexpr (sizeof...(fill_and_name) > 0) {
    auto const& [fill, name] = std::tie(fill_and_name...);
    stages = stages & two_stages<piece>("fill columns", fill, "add new names", name);
  }
  tbb::parallel_pipeline(ring.size(),
                         stages & tbb::make_filter<piece, void>(serial_in_order, [](piece) {}));
}

}  // namespace memprof::readers
