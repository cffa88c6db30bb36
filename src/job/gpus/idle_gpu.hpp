#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "engine/backend.hpp"
#include "memprof/options.hpp"

namespace memprof::jobs {

struct started_gpu {
  int device = 0;
  std::unique_ptr<engine::backend> backend;
};

/// Starts one idle GPU among those `wanted` (all, if empty) and not `taken`, and tries it out.
/// Nothing if the machine has none to offer. On `stop` it returns at once, also with nothing: the
/// start-up has a thread of its own, which then winds down alone.
/// @throws backend_error saying why a GPU that is there cannot be used
std::optional<started_gpu> start_idle_gpu(std::vector<number_range> const& wanted,
                                          std::vector<int> const& taken,
                                          std::stop_token const& stop);

/// Waits for the threads that `start_idle_gpu` has left behind, as `exit` does.
void wait_for_start_ups();

}  // namespace memprof::jobs
