#pragma once

#include "questions/common.hpp"

namespace memprof::questions {

using summaries = result<pool_summary>;
using summary_trace = trace_result<pool_summary>;

/// What `summarize` needs of a replay.
engine::query summary_query(selected_trace const& selected);

/// `pools` are those of `selected`.
std::vector<pool_summary> summarize(selected_trace const& selected,
                                    std::span<replayed_pool const> pools, std::size_t top);

inline bool is_by(job_info const& answer, std::string const& grouping) {
  return std::ranges::count(answer.selection.options, option_list::option{"--by", grouping}) > 0;
}

/// If its rows are by layer, gives those that repeat one row: see `replay::fold_layers`.
void fold_layers(summaries& answer, bool counts);

/// The folders that all paths start with.
std::string_view common_folder(result<pool_summary> const& answer);

std::set<std::int64_t> ranks_of(summaries const& answer);

/// The compiled module for which the allocation in `row` was made.
/// Several if the trace cannot tell which; none if it was for something else.
std::vector<std::string> modules_behind(model::trace const& trace, model::event_table const& table,
                                        std::size_t row);

/// Gives each summary the plan of the module at its peak, if that is just one.
void add_peak_plans(selected_trace const& selected, std::span<pool_summary> found,
                    breakdown const& rows);

/// The highest peak on a GPU, or else of all; empty if there is no pool.
std::optional<finding> highest_peak(summaries const& answer);

/// What to ask next about the worst trace.
std::vector<finding> next_question(summaries const& answer);

void write_text(std::ostream& out, result<pool_summary> const& answer);

/// False for one trace, or for a few that are not the ranks of a job: those are shown in full.
bool needs_overview(result<pool_summary> const& answer);

/// A job of any size on one screen.
void write_overview(std::ostream& out, result<pool_summary> const& answer);

}  // namespace memprof::questions
