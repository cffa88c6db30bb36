#pragma once

#include "engine/backend.hpp"
#include "model/parallel.hpp"

namespace memprof::engine {

/// How the CPU divides one long series among threads.
struct cpu_division {
  std::size_t slice =
      model::rows_per_slice;  ///< Small enough to stay in cache from stage to stage.
  std::size_t parts = 0;  ///< Slices of a chunk, and shards of addresses; 0 to suit the threads.
  /// Up to this many addresses, one thread pairs faster than several could share the work.
  std::size_t unsharded = std::size_t{1} << 15;
};

/// Pairs in one pass through hash tables. Series are replayed side by side.
std::unique_ptr<backend> make_cpu_backend(cpu_division division);
backend const& cpu_backend();

}  // namespace memprof::engine
