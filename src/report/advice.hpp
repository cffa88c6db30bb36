#pragma once

#include "memprof/predict.hpp"

namespace memprof::page {

/// A predicted level, in the place of the recording's event with this number.
struct predicted_level {
  std::int64_t events = 0;
  std::optional<std::int64_t> bytes;  ///< Empty over steps that the prediction skips.
};

struct drawn_remedy {
  remedy advised;
  std::vector<predicted_level> curve;
};

/// What `advise` says of one pool.
struct pool_advice {
  prediction as_it_was;
  std::vector<drawn_remedy> remedies;
};

/// Empty if `advise` has no answer. `one` names a single trace and a single pool.
std::optional<pool_advice> advice_for(job const& one);

}  // namespace memprof::page
