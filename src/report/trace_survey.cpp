#include "questions/oom/failures.hpp"
#include "replay/curves/curves.hpp"
#include "replay/segments/memory_states.hpp"
#include "report/survey.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

struct marked_moment {
  moment_kind kind = moment_kind::peak;
  engine::moment when;
  std::optional<place> at{};            ///< Unknown for the peak, until it is found.
  std::optional<std::size_t> notice{};  ///< Of a failure.
};

/// The last is the end.
std::vector<marked_moment> moments_of(selected_trace const& selected, model::pool const& pool) {
  std::vector<marked_moment> moments{{moment_kind::peak, engine::moment::peak()}};
  auto const add_failure = [&](moment_kind kind, std::size_t row) {
    auto const at = place_of(pool.notices, row);
    moments.push_back({kind, moment_before(pool, at), at, row});
  };
  auto const failed = failed_rows(pool.notices, selected.window);
  if (!failed.empty()) add_failure(moment_kind::first_failure, failed.front());
  if (failed.size() > 1) add_failure(moment_kind::last_failure, failed.back());
  moments.push_back({moment_kind::end, engine::moment::at_time(selected.window.until),
                     place{selected.window.until, INT64_MAX}});
  return moments;
}

moment_view view_moment(replayed_pool const& replayed, listed_moment const& moment,
                        std::size_t point, detail limit, view_names& names) {
  auto const& live = *moment.live;
  moment_view view{moment.kind, replayed.time_ns(live.after.at), point,
                   rows_of(replayed, live, limit.stacks, names)};
  if (moment.kind != moment_kind::peak && moment.kind != moment_kind::end)
    view.time_ns = replayed.trace->clock_ns(moment.where.first);
  if (has_layout(*replayed.pool))
    view.layout = layout_of(replayed, live, moment.where, limit.pieces, names);
  return view;
}

stack_row request_of(replayed_pool const& replayed, std::size_t notice, view_names& names) {
  auto const& notices = replayed.pool->notices;
  auto const& namer = *replayed.namer;
  return {.site = names.strings.intern(namer.site(notices.site[notice])),
          .stack = names.copy_stack(namer.folded_frames(notices.site[notice]), namer),
          .bytes = std::max<std::int64_t>(notices.requested[notice], 0)};
}

std::size_t most_points(replayed_pool const& replayed, detail limit) {
  if (limit.are_points_given) return limit.points;
  bool const blocks_fit = std::cmp_less_equal(count_blocks(replayed), limit.blocks);
  return blocks_fit ? std::max(limit.points, 2 * limit.blocks) : limit.points;
}

pool_view view_pool(selected_trace const& selected, replayed_pool const& replayed,
                    std::span<marked_moment const> moments, detail limit) {
  auto const& window = replayed.answer.window;
  if (replayed.bytes(window.end_level) <= 0 || window.events() == 0)
    moments = moments.first(moments.size() - 1);
  std::vector<listed_moment> listed;
  for (auto const& [kind, when, at, notice] : moments) {
    auto const& live = replayed.live_at(when);
    listed.push_back({kind, &live, at.value_or(place_after(replayed, live.after.at))});
  }

  pool_view view;
  auto const chosen = points_of(selected, replayed, listed, most_points(replayed, limit));
  view.past.points = chosen.points;
  add_blocks(replayed, chosen, limit, view);
  if (has_layout(*replayed.pool)) add_ranges(replayed, chosen, limit, view);
  for (std::size_t i = 0; i < listed.size(); ++i) {
    view.moments.push_back(view_moment(replayed, listed[i], chosen.listed[i], limit, view.names));
    if (auto const notice = moments[i].notice)
      view.moments.back().request = request_of(replayed, *notice, view.names);
  }
  view.reserved = reserved_outline(selected, limit.points);
  view.annotations = annotations_of(selected, replayed, limit.stacks, view.names);
  view.allocator_settings = replayed.pool->stated_settings;
  if (!replayed.table().offset.empty()) add_chunks(selected, replayed, limit.pieces, view);
  return view;
}

/// Pools that are too long together share the blocks by their events.
detail share_of_trace(selected_trace const& selected, model::pool const& pool, detail limit) {
  std::size_t rows = 0;
  for (auto const* each : selected.pools) rows += each->allocated.rows();
  if (rows / 2 <= limit.blocks) return limit;
  limit.blocks = std::max(limit.blocks * pool.allocated.rows() / rows,
                          limit.blocks / (4 * selected.pools.size()));
  return limit;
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

/// `selected` has one pool.
void add_pool(trace_survey& survey, selected_trace const& selected, breakdown const& rows,
              detail limit) {
  auto const& pool = *selected.pools.front();
  auto const moments = moments_of(selected, pool);
  bool const has_failures = moments.size() > 2;
  engine::query of_view{
      .list_live_blocks = has_layout(pool) || grouping_named(rows.by).keys_of != nullptr,
      .partners = true,
      .levels = true};
  for (auto const& moment : moments) of_view.live_sets.push_back(moment.when);
  auto const of_failures = has_failures ? failure_query(pool, selected.window) : engine::query{};
  auto const replayed = replay_pool(
      selected, pool,
      combined({summary_query(selected), growth_query(selected.window), of_failures, of_view}));

  auto& summary = survey.pools.emplace_back(summarize(selected, {&replayed, 1}, 0).front());
  if (rows.by != breakdown{}.by || rows.only) {
    grouper by{selected, pool, pool.allocated, rows};
    if (goes_by_blocks(rows)) by.group_blocks(replayed);
    summary.at_peak = replayed.breakdown(replayed.live_at(engine::moment::peak()), by, 0);
  }
  add_growth(survey.growth, selected, replayed);

  auto const most_marks = std::max<std::size_t>(2, limit.points / 8);
  auto& view = survey.views.emplace_back(view_pool(selected, replayed, moments, limit));
  view.steps_from = survey.growth.sources.back();
  view.steps = some_of(std::move(survey.growth.starts.back()), most_marks);
  if (!has_failures) return;
  survey.ooms.push_back(explain_failures(selected, replayed, 1, true));
  view.failures = some_of(marks_of(survey.ooms.back()), most_marks);
}

}  // namespace

trace_survey survey_trace(selected_trace const& selected, breakdown const& rows, detail limit) {
  trace_survey survey;
  for (auto const* pool : selected.pools)
    add_pool(survey, selected.only(*pool), rows, share_of_trace(selected, *pool, limit));
  add_peak_plans(selected, survey.pools, rows);
  return survey;
}

}  // namespace memprof::page
