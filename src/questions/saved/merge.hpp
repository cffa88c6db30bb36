#pragma once

#include "questions/saved/reader.hpp"

namespace memprof::questions {

/// As `merge`, with every row.
result<pool_summary> merge_saved(job const& input, timelines wanted);

}  // namespace memprof::questions
