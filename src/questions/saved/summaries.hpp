#pragma once

#include "io/input_file.hpp"
#include "memprof/results.hpp"

/// The JSON that `analyze` and `merge` write.
namespace memprof::questions {

/// They take a third of the memory, and comparisons do not look at them.
enum class timelines : std::uint8_t { kept, dropped };

/// @throws input_error with the cause alone
result<pool_summary> read_saved_result(io::input_file& file, timelines wanted = timelines::kept);

/// As `merge`, with every row.
result<pool_summary> merge_saved(job const& input, timelines wanted);

/// What `analyze` says of the paths that hold traces, with what `merge` says of those that hold
/// saved results. Of the latter, ranks and pools are selected here.
/// @throws usage_error if a saved result was not made with the other options asked for
result<pool_summary> summaries_of(job const& input, breakdown const& rows);

/// Takes the place of `analyze`, to learn more of the traces while they are read.
using summarizer = std::function<result<pool_summary>(job const& traces)>;
result<pool_summary> summaries_of(job const& input, breakdown const& rows,
                                  summarizer const& summarize);

}  // namespace memprof::questions
