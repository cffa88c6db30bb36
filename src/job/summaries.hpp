#pragma once

#include "memprof/memprof.hpp"

namespace memprof::jobs {

/// What `analyze` says of the paths that hold traces, with what `merge` says of those that hold
/// saved results. Of the latter, ranks and pools are selected here.
/// @throws usage_error if a saved result was not made with the other options asked for
result<pool_summary> summaries_of(job const& input, grouping by);

/// The flags of a `job_info::selection` that cannot be applied to a saved result.
std::string fixed_flags(std::string_view selection);

}  // namespace memprof::jobs
