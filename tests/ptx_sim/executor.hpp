#pragma once

#include <cstddef>
#include <memory>
#include <random>
#include <vector>

#include "ptx_sim/control.hpp"
#include "ptx_sim/device_memory.hpp"
#include "ptx_sim/program.hpp"

namespace ptx_sim {

/// A kernel and all that `<<<...>>>(...)` gave it.
struct launch {
  program const* kernel;
  int device;
  extent grid;
  extent block;
  std::size_t dynamic_shared_bytes;
  std::vector<std::byte> parameters;
};

/// Runs launches, one at a time.
///
/// A few blocks are resident at once, and their warps take turns of random length. So a block
/// really can wait for another, as in CUB's look-back, and each seed gives another interleaving.
class executor {
 public:
  executor(device_memory& memory, counters& totals, settings const& wanted);
  executor(executor const&) = delete;
  executor& operator=(executor const&) = delete;
  ~executor();

  void configure(settings const& wanted);

  /// Runs the whole grid, or stops at the first bug.
  void run(launch& work);

 private:
  class resident_block;

  device_memory* _memory;
  counters* _totals;
  bool _checked;
  std::mt19937_64 _random;
  stamp _newest_block = 0;
  std::vector<resident_block> _slots;  ///< Kept between launches for their buffers.
};

}  // namespace ptx_sim
