#pragma once

#include <vector>

#include "io/find_files.hpp"
#include "job/notifier.hpp"
#include "memprof/results.hpp"

namespace memprof::jobs {

/// What is known of a trace before it is read.
struct job_file : io::found_file {
  std::uint64_t bytes = 0;
  bool is_pipe = false;  ///< Anything that can be read only once.
  bool is_compressed = false;
  std::optional<std::int64_t> rank{};  ///< From its first bytes, else from its path.
  bool rank_is_final = true;           ///< False if the rest of the file may state another.
};

/// The traces that a job's paths name or hold, sorted by path.
/// @throws usage_error, input_error if there is none
std::vector<job_file> find_traces(job const& settings, notifier& user);

/// Keeps the files of one shard. Each task of an array finds the same division on its own.
/// @throws usage_error
shard_coverage keep_shard(std::vector<job_file>& files, shard part);

/// The indices of `files`, the largest file's first.
std::vector<std::size_t> largest_first(std::vector<job_file> const& files);

}  // namespace memprof::jobs
