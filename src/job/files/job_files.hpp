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
  std::string_view format{};  ///< As answers call it; empty if the first bytes do not tell.
  std::optional<std::uint64_t> packed_from{};  ///< For a pack: its label's `source`.
  bool is_export = false;
  bool is_saved_result = false;
  bool is_other_json = false;  ///< As our own answers are, whatever they are called.
};

/// The traces that a job's paths name or hold, sorted by path, each once. Packs that are met in
/// `pack_folder` are earlier output, and are left out.
/// @throws usage_error, input_error if there is none
std::vector<job_file> find_traces(job const& settings, notifier& user,
                                  std::string const& pack_folder = {});

/// A folder that also holds a trace is one of traces. So is a pipe, which cannot be looked into.
bool holds_saved_results(std::string const& path, job const& input);

/// Keeps the files of one shard. Each task of an array finds the same division on its own.
/// @throws usage_error
shard_coverage keep_shard(std::vector<job_file>& files, shard part);

/// The indices of `files`, the largest file's first.
std::vector<std::size_t> largest_first(std::vector<job_file> const& files);

}  // namespace memprof::jobs
