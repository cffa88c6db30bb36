#include "questions/compare/sides.hpp"

#include "job/options/graph_flags.hpp"
#include "job/options/selection.hpp"
#include "questions/saved/summaries.hpp"

namespace memprof::questions {

job as_one_side(job run) {
  run.graph.is_for_other_side = true;
  return run;
}

void expect_like_options(job const& old_run, summaries const& before, job const& new_run,
                         summaries const& after, breakdown const& rows) {
  auto both = report_of(before).traces;
  both.insert(both.end(), after.traces.begin(), after.traces.end());
  for (auto const* run : {&old_run, &new_run}) refuse_unused_graph_flags(run->graph, both);

  auto const asked = [rows](job const& run) {
    return fixed_options(describe_selection(run, rows));
  };
  auto const old_flags = fixed_options(before.selection);
  auto const new_flags = fixed_options(after.selection);
  auto const is_unread = [](summaries const& side) {
    return std::ranges::count(side.traces, trace_status::failed, &trace_info::status) ==
           std::ssize(side.traces);
  };
  if (old_flags != new_flags && asked(old_run) == asked(new_run) && !is_unread(before) &&
      !is_unread(after)) {
    throw usage_error{fmt::format("{} and {} were made with different options: '{}' and '{}'",
                                  old_run.paths.front(), new_run.paths.front(), old_flags.text(),
                                  new_flags.text())};
  }
}

std::pair<summaries, summaries> both_sides(job const& old_run, job const& new_run,
                                           breakdown const& rows) {
  auto sides =
      std::pair{summaries_of(as_one_side(old_run), rows), summaries_of(as_one_side(new_run), rows)};
  expect_like_options(old_run, sides.first, new_run, sides.second, rows);
  return sides;
}

}  // namespace memprof::questions
