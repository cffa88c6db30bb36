#pragma once

#include <map>
#include <set>
#include <string_view>

namespace memprof::questions {

using path_set = std::set<std::string_view>;
using path_map = std::map<std::string_view, std::string_view>;

/// Pairs old paths with new ones until one side runs out: equal paths first, then those that share
/// the longest ending, and among equals in alphabetical order.
path_map pair_by_ending(path_set const& olds, path_set const& news);

}  // namespace memprof::questions
