#pragma once

#include "memprof/diff.hpp"
#include "questions/compare/caveats.hpp"

namespace memprof::questions {

// Takes the text of a site apart again. A saved result has nothing else.

/// A frame, `file:line rest`; or an operator, which is all `rest`.
struct label_part {
  std::string_view file;
  std::int64_t line = 0;
  std::string_view rest;  ///< Up to the next part, with the separator.
};

std::vector<label_part> parts_of(std::string_view label);

/// What follows the last slash or backslash.
std::string_view file_name(std::string_view path);

/// The same wherever the code is installed.
std::string without_folders(std::string_view label);

using path_set = std::set<std::string_view>;
using path_map = std::map<std::string_view, std::string_view>;

/// Pairs old paths with new ones until one side runs out: equal paths first, then those that share
/// the longest ending, and among equals in alphabetical order.
path_map pair_by_ending(path_set const& olds, path_set const& news);

/// Finds each old site among the new ones, although folders have moved and lines have shifted.
/// Returns those whose bytes changed, the largest change first, and no more than `top` of them.
std::vector<site_change> changed_sites(std::span<site_row const> old_rows,
                                       std::span<site_row const> new_rows, std::size_t top);

/// Sums the changes beyond the first `top` into one.
void keep_top_changes(std::vector<site_change>& changes, std::size_t top);

/// Either pool may be null, if only the other trace has it.
struct pool_pair {
  summary_trace const* old_trace = nullptr;
  summary_trace const* new_trace = nullptr;
  pool_summary const* old_pool = nullptr;
  pool_summary const* new_pool = nullptr;
};

/// What pools of one kind share: the name without the device's number, or the module's id.
std::string kind_of(pool_summary const& pool);

/// Pairs the latest traces of two runs, then their pools. What is left over becomes a caveat.
std::vector<pool_pair> pair_pools(summaries const& old_run, summaries const& new_run,
                                  caveat_list& caveats);

}  // namespace memprof::questions
