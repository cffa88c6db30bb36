#pragma once

#include <set>

#include "replay/replayed_pool.hpp"

namespace memprof::questions {

using summaries = result<pool_summary>;
using summary_trace = trace_result<pool_summary>;

/// What `summarize` needs of a replay.
engine::query summary_query();

/// `pools` are those of `selected`.
std::vector<pool_summary> summarize(replay::selected_trace const& selected,
                                    std::span<replay::replayed_pool const> pools, std::size_t top);

/// The folders that all paths start with.
std::string_view common_folder(result<pool_summary> const& answer);

std::set<std::int64_t> ranks_of(summaries const& answer);

}  // namespace memprof::questions
