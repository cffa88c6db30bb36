#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// Tries each kind of change in its mildest form that fits, and then several together.
/// Without a known limit, the answer has no pool. It shortens a long run.
advise_result advise_on(run& recorded, std::optional<std::int64_t> capacity,
                        advise_options const& options);

}  // namespace memprof::questions::predict
