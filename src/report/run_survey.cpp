#include "job/worst_pools.hpp"
#include "questions/compare/ranks/outliers.hpp"
#include "questions/oom/failures.hpp"
#include "report/survey.hpp"

namespace memprof::page {
namespace {

pool_view sketch_of(trace_info const& trace, pool_summary const& summary) {
  pool_view view;
  view.is_sketch = true;
  auto& text = view.names.strings;
  auto const first = summary.first_time_ns.value_or(trace.start_ns);
  auto const length = static_cast<__int128_t>(summary.last_time_ns.value_or(first)) - first;
  band all{text.intern("all sites"), row_kind::other, summary.timeline};
  all.summed.push_back(summary.end_bytes);
  auto const spans = std::max<std::int64_t>(1, std::ssize(summary.timeline));
  auto& points = view.past.points;
  for (std::int64_t i = 0; auto const bytes : all.summed) {
    points.push_back({i, static_cast<std::int64_t>(first + length * i / spans), bytes});
    ++i;
  }
  view.past.bands.front().push_back(std::move(all));

  auto const highest = std::ranges::max_element(points, {}, &point::bytes) - points.begin();
  auto& peak = view.moments.emplace_back(
      moment_view{moment_kind::peak, summary.peak_time_ns, static_cast<std::size_t>(highest)});
  for (auto const& row : summary.at_peak) {
    peak.rows.push_back({.site = text.intern(row.site),
                         .kind = row.kind,
                         .bytes = row.bytes,
                         .blocks = row.blocks});
  }
  return view;
}

}  // namespace

run_survey survey_run(summaries job, std::map<std::string, trace_survey> by_path) {
  run_survey run;
  run.job = std::move(job);
  run.ranks = compare_ranks(run.job, {{.top = 1}});
  static_cast<job_info&>(run.ooms) = run.job;
  static_cast<job_info&>(run.growth) = run.job;
  std::vector<std::vector<final_state>> ends;
  for (auto const& trace : run.job.traces) {
    auto found = std::move(by_path[trace.path]);
    if (found.views.size() != trace.pools.size()) {
      found = {};
      for (auto const& pool : trace.pools) found.views.push_back(sketch_of(trace, pool));
    }
    run.ooms.traces.push_back({trace, std::move(found.ooms)});
    run.growth.traces.push_back({trace, std::move(found.growth.pools)});
    run.views.push_back(std::move(found.views));
    ends.push_back(std::move(found.growth.ends));
  }
  drop_repeated_failures(run.ooms);
  compare_dumps(run.growth, ends);
  return run;
}

std::vector<std::size_t> notable_traces(run_survey const& run) {
  constexpr std::size_t oddest = 2;
  std::vector<std::size_t> notable;
  auto const add = [&](std::string const& path) {
    auto const index = index_of(run.job, path);
    if (std::ranges::count(notable, index) == 0) notable.push_back(index);
  };
  if (auto const failures = all_failures(run.ooms); !failures.empty()) {
    add(leading_failure(failures).trace->path);
  }
  for (auto const& odd : run.ranks.outliers | std::views::take(oddest)) {
    add(run.ranks.pools[odd.pool].path);
  }
  if (auto const leaks = all_leaks(run.growth); !leaks.empty()) add(leaks.front().trace->path);
  if (auto const ranked = worst_first(run.job); !ranked.empty()) add(ranked.front().trace->path);
  return notable;
}

std::size_t index_of(summaries const& job, std::string const& path) {
  return static_cast<std::size_t>(
      std::ranges::lower_bound(job.traces, path, {}, &trace_info::path) - job.traces.begin());
}

}  // namespace memprof::page
