#pragma once

#include <iosfwd>
#include <string>

#include "memprof/options.hpp"
#include "memprof/results.hpp"

namespace memprof::writers {

/// The folders that all paths start with.
std::string_view common_folder(result<pool_summary> const& answer);

/// False for one trace, or for a few that are not the ranks of a job: those are shown in full.
bool needs_overview(result<pool_summary> const& answer);

/// A job of any size on one screen.
void write_overview(std::ostream& out, result<pool_summary> const& answer);

/// Suggests what to ask next about the worst trace.
void print_next_command(std::ostream& out, result<pool_summary> const& answer);

/// Each is empty if nothing is missing.
std::string missing_ranks_text(job_info const& answer);
std::string missing_shards_text(job_info const& answer);

std::string progress_line(progress const& state, double seconds_so_far);

}  // namespace memprof::writers
