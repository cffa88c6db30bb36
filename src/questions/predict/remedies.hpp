#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// Tries each kind of change in its mildest form that fits, and then several together.
std::vector<remedy> find_remedies(run const& recorded, std::optional<std::int64_t> capacity,
                                  advise_options const& options);

}  // namespace memprof::questions::predict
