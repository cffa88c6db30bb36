#pragma once

#include "memprof/predict.hpp"

namespace memprof::questions::predict {

/// Like `3 GiB (2.9 GiB to 3.1 GiB)`.
std::string with_range(estimated_need const& need);

/// What the pool needs, and whether that fits.
std::string describe_need(prediction const& pool);

}  // namespace memprof::questions::predict
