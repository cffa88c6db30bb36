#include <algorithm>

#include "analysis/oom.hpp"
#include "analysis/report/parts.hpp"
#include "analysis/report/survey.hpp"

namespace memprof::analysis::report {
namespace {

struct marked_moment {
  moment_kind kind = moment_kind::peak;
  engine::moment when;
  std::optional<place> at{};  ///< Unknown for the peak, until it is found.
};

std::vector<marked_moment> moments_of(subject const& asked, pool_summary const& summary) {
  auto const& pool = *asked.pools.front();
  std::vector<marked_moment> moments{{moment_kind::peak, engine::moment::peak()}};
  auto const add_failure = [&](moment_kind kind, std::size_t row) {
    auto const at = place_of(pool.notices, row);
    moments.push_back({kind, moment_before(pool, at), at});
  };
  auto const failed = failed_rows(pool.notices, asked.window);
  if (!failed.empty()) add_failure(moment_kind::first_failure, failed.front());
  if (failed.size() > 1) add_failure(moment_kind::last_failure, failed.back());
  if (summary.end_bytes > 0 && summary.allocs + summary.frees > 0) {
    moments.push_back({moment_kind::end, engine::moment::at_time(asked.window.until),
                       place{asked.window.until, INT64_MAX}});
  }
  return moments;
}

moment_view view_of(replayed_pool const& replayed, marked_moment const& moment,
                    engine::live_set const& live, detail limit, view_names& names) {
  moment_view view{moment.kind, replayed.time_ns(live.after.at),
                   rows_of(replayed, live, limit.stacks, names)};
  if (moment.at && moment.kind != moment_kind::end) {
    view.time_ns = replayed.trace->clock_ns(moment.at->first);
  }
  if (has_layout(*replayed.pool)) {
    auto const when = moment.at.value_or(place_after(replayed, live.after.at));
    view.layout = layout_of(replayed, live, when, limit.pieces, names);
  }
  return view;
}

pool_view view_pool(subject const& asked, pool_summary const& summary, detail limit) {
  auto const& pool = *asked.pools.front();
  auto const moments = moments_of(asked, summary);
  bool const is_plan = !pool.allocated.offset.empty();
  engine::query wanted{.list_live_blocks = has_layout(pool),
                       .partners = has_layout(pool) || is_plan};
  for (auto const& moment : moments) wanted.live_sets.push_back(moment.when);
  ask_for_chart(wanted, asked, summary, limit.points);
  auto const replayed = std::move(replay_pools(asked, wanted).front());

  pool_view view;
  view.chart = chart_of(asked, replayed, wanted.boxes, view.names);
  for (std::size_t i = 0; auto const& moment : moments) {
    view.moments.push_back(
        view_of(replayed, moment, replayed.answer.live_sets[i++], limit, view.names));
  }
  if (is_plan) add_chunks(asked, replayed, limit.pieces, view);
  return view;
}

/// At most `count`, evenly spaced, from the first to the last.
template <typename T>
std::vector<T> some_of(std::vector<T> all, std::size_t count) {
  if (all.size() <= count) return all;
  std::vector<T> some;
  some.reserve(count);
  for (std::size_t i = 0; i < count; ++i) some.push_back(all[i * (all.size() - 1) / (count - 1)]);
  return some;
}

std::vector<failure_mark> marks_of(pool_ooms const& pool) {
  std::vector<failure_mark> marks;
  marks.reserve(pool.failures.size());
  for (auto const& each : pool.failures) {
    marks.push_back({each.time_ns.value_or(0), each.requested_bytes, each.verdict});
  }
  return marks;
}

}  // namespace

trace_survey survey_trace(subject const& asked, std::span<pool_summary const> summaries,
                          detail limit) {
  auto counted_already = asked.problems;
  auto const again = asked.counting_into(counted_already);
  auto const most_marks = std::max<std::size_t>(2, limit.points / 8);
  trace_survey survey;
  survey.growth = find_growth(again, {});
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    auto const one = again.only(*asked.pools[i]);
    auto& view = survey.views.emplace_back(view_pool(one, summaries[i], limit));
    view.steps_from = survey.growth.pools[i].source;
    view.steps = some_of(std::move(survey.growth.starts[i]), most_marks);
    if (summaries[i].ooms == 0) continue;
    survey.ooms.push_back(std::move(explain_failures(one, {{.top = 1}}, true).front()));
    view.failures = some_of(marks_of(survey.ooms.back()), most_marks);
  }
  return survey;
}

}  // namespace memprof::analysis::report
