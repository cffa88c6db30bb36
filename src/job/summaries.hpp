#pragma once

#include "memprof/memprof.hpp"

namespace memprof::jobs {

/// What `analyze` says of the paths that hold traces, with what `merge` says of those that hold
/// saved results. Of the latter, ranks and pools are selected here.
/// @throws usage_error if a saved result was not made with the other options asked for
result<pool_summary> summaries_of(job const& input, grouping by);

/// Takes the place of `analyze`, to learn more of the traces while they are read.
using summarizer = std::function<result<pool_summary>(job const& traces)>;
result<pool_summary> summaries_of(job const& input, grouping by, summarizer const& summarize);

/// For a side of a comparison, whose options `expect_like_options` then looks at with the other's.
job as_one_side(job run);

/// A saved result brings its own options, which the other side of a comparison must share. Only
/// the caller may ask for different ones.
/// @throws usage_error
void expect_like_options(job const& old_run, result<pool_summary> const& before, job const& new_run,
                         result<pool_summary> const& after, grouping by);

/// A folder that also holds a trace is one of traces. So is a pipe, which cannot be looked into.
bool holds_saved_results(std::string const& path, job const& input);

/// The flags of a `job_info::selection` that cannot be applied to a saved result.
std::string fixed_flags(std::string_view selection);

}  // namespace memprof::jobs
