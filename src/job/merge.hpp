#pragma once

#include "memprof/options.hpp"
#include "readers/saved_result/reader.hpp"

namespace memprof::jobs {

using readers::saved_result::timelines;

/// As `merge`, with every row.
result<pool_summary> merge_saved(job const& input, timelines wanted);

}  // namespace memprof::jobs
