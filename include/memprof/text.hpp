#pragma once

#include "memprof/results.hpp"

// For a program that tells its user about an answer.

namespace memprof {

/// `text` with everything that a terminal would act on spelled out.
std::string printable(std::string_view text);

/// One line for a terminal, of at most 80 columns: a bar, bytes, rate and time left.
std::string progress_line(progress const& state, double seconds_so_far);

/// Where the file ended, and what its problems make of its peaks; empty if there is no doubt.
std::string doubt_text(trace_info const& trace);

/// What an answer lacks of its job, in a sentence each: ranks, and shards.
std::string missing_ranks_text(job_info const& answer);
std::string missing_shards_text(job_info const& answer);

}  // namespace memprof
