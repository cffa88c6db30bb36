#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// Two runs of one program, at two values of what is varied.
struct run_pairing {
  std::vector<std::int64_t> sizes;  ///< For each tensor of the base, its partner's; -1 if none.
  double share = 0;  ///< Of the allocated bytes that pair up, in the worse direction.
  double share_of_activations = 0;
};

/// Aligns the allocations of each pass in order, as a diff does. `ratio` is the base's value over
/// the other's.
run_pairing pair_runs(run const& base, run const& other, double ratio);

/// The k, from 0 to 3, for which a size is proportional to the value to the k, if there is one.
std::optional<int> whole_power(std::int64_t small, std::int64_t large, double ratio);

}  // namespace memprof::questions::predict
