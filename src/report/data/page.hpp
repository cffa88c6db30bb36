#pragma once

#include "memprof/diff.hpp"
#include "report/data/page_names.hpp"
#include "report/survey.hpp"

namespace memprof::page {

/// The page of one run; or of two, with their `changes`.
std::string page_of(std::span<run_survey const> runs, diff_result const* changes = nullptr);

/// The files in page/, joined by cmake/embed_page.cmake. It stops where the data goes.
std::string_view page_source();

// The JSON that page/data.js reads. It is private to the page, and may change with it.
// Times count from the start of their trace, since JavaScript would round those of a wall clock.

inline std::optional<std::int64_t> since_start(trace_info const& trace,
                                               std::optional<std::int64_t> time_ns) {
  return time_ns ? std::optional{*time_ns - trace.start_ns} : std::nullopt;
}

/// The pools of one trace, which the page only decodes once they are opened.
void write_pools(std::ostream& out, summary_trace const& trace, std::span<pool_view const> views,
                 page_names& names);

/// All the rest, and then `names`. `changes` may be null.
void write_index(std::ostream& out, std::span<run_survey const> runs, diff_result const* changes,
                 page_names& names);

}  // namespace memprof::page
