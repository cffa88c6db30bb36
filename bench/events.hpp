#pragma once

#include <cstdlib>
#include <string>

namespace memprof {

/// The size of the benchmarks' inputs.
inline std::size_t bench_events() {
  auto const* const wanted = std::getenv("MEMPROF_BENCH_EVENTS");
  return wanted ? std::stoul(wanted) : 20'000'000;
}

}  // namespace memprof
