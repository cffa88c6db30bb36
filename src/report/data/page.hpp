#pragma once

#include "memprof/diff.hpp"
#include "report/data/page_names.hpp"
#include "report/survey.hpp"

namespace memprof::page {

/// The page of one run; or of two, with their `changes`.
std::string page_of(std::span<run_survey const> runs, diff_result const* changes,
                    source_files& sources);

/// The files in page/, joined by cmake/embed_page.cmake. It stops where the data goes.
std::string_view page_source();

// The JSON that page/data.js reads. It is private to the page, and may change with it.
// Times count from the start of their trace, since JavaScript would round those of a wall clock.

inline std::optional<std::int64_t> since_start(trace_info const& trace,
                                               std::optional<std::int64_t> time_ns) {
  return time_ns ? std::optional{*time_ns - trace.start_ns} : std::nullopt;
}

/// Each as its difference from the one before, which compresses far better.
void add_steps(json_stream& json, std::string_view name, auto const& items, auto number_of) {
  std::int64_t previous = 0;
  json.key(name).array(items, [&](auto const& item) {
    std::int64_t const number = std::invoke(number_of, item);
    json.value(number - std::exchange(previous, number));
  });
}

void write_history(json_stream& json, history const& past, std::int64_t start_ns, view_ids& ids);

/// The pools of one trace, which the page only decodes once they are opened.
void write_pools(std::ostream& out, summary_trace const& trace, std::span<pool_view const> views,
                 page_names& names);

/// All the rest, and then `names`. `changes` may be null.
void write_index(std::ostream& out, std::span<run_survey const> runs, diff_result const* changes,
                 page_names& names, source_files& sources);

}  // namespace memprof::page
