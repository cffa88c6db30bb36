#pragma once

#include "memprof/ranks.hpp"
#include "questions/analyze/parts.hpp"
#include "questions/growth/parts.hpp"
#include "report/view/view.hpp"

namespace memprof::page {

/// All that a page says of one trace.
struct trace_survey {
  std::vector<pool_summary> pools;
  trace_growth growth;
  std::vector<pool_ooms> ooms;   ///< Only of the pools in which an allocation failed.
  std::vector<pool_view> views;  ///< One for each summary.
};

/// Replays each pool once, for all questions. The summaries are grouped `by`, all else by site.
trace_survey survey_trace(selected_trace const& selected, breakdown const& rows, detail limit);

/// All that a page says of one run.
struct run_survey {
  summaries job;
  ranks_result ranks;
  result<pool_ooms> ooms;  ///< Its traces are those of `job`, as are the next two.
  result<pool_growth> growth;
  std::vector<std::vector<pool_view>> views;  ///< None for a trace that the page has no room for.
};

/// `by_path` lacks the traces that come from saved results, which get views of what those hold.
run_survey survey_run(summaries job, std::map<std::string, trace_survey> by_path);

/// The traces that a reader will open first: the earliest failure, the oddest ranks, the worst
/// leak, the highest peak.
std::vector<std::size_t> notable_traces(run_survey const& run);

/// Of the trace at `path`, which the job must have.
std::size_t index_of(summaries const& job, std::string const& path);

}  // namespace memprof::page
