#pragma once

#include <cstddef>
#include <vector>

#include "ptx_sim/control.hpp"
#include "ptx_sim/device_memory.hpp"
#include "ptx_sim/program.hpp"
#include "ptx_sim/shadow.hpp"

// The state that instructions act on, from the widest scope to the narrowest.
namespace ptx_sim {

struct grid_state {
  program const* kernel;
  std::vector<std::byte>* parameters;
  device_memory* memory;
  counters* totals;
  int device;
  bool checked;
  stamp start;  ///< Above the stamps of all earlier launches.
};

struct block_state {
  std::vector<std::byte> shared;
  access_history shared_history;
  stamp now = 0;            ///< The block's serial number and barrier count.
  unsigned running = 0;     ///< Threads that have not exited.
  unsigned arrived = 0;     ///< Threads at the barrier.
  unsigned true_votes = 0;  ///< Those of them that brought a true predicate.
};

struct warp {
  grid_state const* grid = nullptr;
  block_state* block = nullptr;
  unsigned first_thread = 0;
  row const* constants = nullptr;
  std::vector<row> variables;
  std::vector<lane_mask> predicates;
  std::vector<std::byte> local;  ///< Each lane's, one after another.

  row const& values(operand source) const {
    return (source.kind == operand_kind::constant ? constants : variables.data())[source.index];
  }

  lane_mask truths(operand source) const { return predicates[source.index]; }

  /// Sets each of `lanes` to `value(lane)`, which may read no other lane of `target`.
  template <typename Value>
  [[gnu::always_inline]] void assign(operand target, lane_mask lanes, Value const& value) {
    word* const out = variables[target.index].data();
    if (lanes == all_lanes) {
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (unsigned lane = 0; lane < warp_size; ++lane) out[lane] = value(lane);
    } else {
      for_each_lane(lanes, [&](unsigned lane) { out[lane] = value(lane); });
    }
  }

  void assign_truths(operand target, lane_mask lanes, lane_mask truths) {
    lane_mask& out = predicates[target.index];
    out = (out & ~lanes) | (truths & lanes);
  }
};

}  // namespace ptx_sim
