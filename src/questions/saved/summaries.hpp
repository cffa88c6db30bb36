#pragma once

#include "memprof/results.hpp"

namespace memprof::questions {

/// What `analyze` says of the paths that hold traces, with what `merge` says of those that hold
/// saved results. Of the latter, ranks and pools are selected here.
/// @throws usage_error if a saved result was not made with the other options asked for
result<pool_summary> summaries_of(job const& input, std::string const& by);

/// Takes the place of `analyze`, to learn more of the traces while they are read.
using summarizer = std::function<result<pool_summary>(job const& traces)>;
result<pool_summary> summaries_of(job const& input, std::string const& by,
                                  summarizer const& summarize);

}  // namespace memprof::questions
