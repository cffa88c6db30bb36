#pragma once

#include "questions/growth/within_trace.hpp"

namespace memprof::questions {

/// Compares the dumps of each process. `ends` has the final states of each of the answer's traces.
void compare_dumps(result<pool_growth>& answer, std::span<std::vector<final_state> const> ends);

}  // namespace memprof::questions
