#include <algorithm>

#include "analysis/modules.hpp"
#include "analysis/pool_replay.hpp"
#include "analysis/questions.hpp"

namespace memprof::analysis {
namespace {

constexpr std::int64_t chart_columns = 64;

std::vector<std::int64_t> chart_of(replayed_pool const& replayed) {
  std::vector<std::int64_t> chart;
  std::int64_t inherited = 0;
  for (auto const& box : replayed.answer.boxes) {
    chart.push_back(replayed.bytes(std::max(inherited, box.top.level)));
    inherited = box.end_level;
  }
  return chart;
}

std::int64_t counter_peak(replayed_pool const& replayed) {
  auto const& answer = replayed.answer;
  if (answer.counts.counter_mismatches == 0) return answer.counter_start + answer.peak.level;
  return std::max(answer.counter_start, std::ranges::max(replayed.table().counter));
}

void add_allocator_figures(replayed_pool const& replayed, pool_summary& summary) {
  auto const& stats = replayed.pool->stats;
  if (replayed.pool->plan) summary.plan_of = replayed.pool->plan->module;
  summary.capacity_bytes = replayed.pool->capacity;
  if (replayed.table().has_counter) summary.counter_peak_bytes = counter_peak(replayed);
  if (!stats.lifetime_peak.empty()) {
    summary.lifetime_peak_bytes = std::ranges::max(stats.lifetime_peak.stored());
  }
  if (replayed.answer.peak.at == engine::no_position) return;
  auto const row = replayed.row(replayed.answer.peak.at);
  summary.peak_modules = modules_behind(*replayed.trace, replayed.table(), row);
  if (auto const step = replayed.table().step[row]; step != model::no_step) {
    summary.peak_step = step;
  }
  if (!stats.stack_reserved.empty()) summary.stack_bytes_at_peak = stats.stack_reserved[row];
  if (stats.has_fragmentation) summary.fragmentation_at_peak = stats.fragmentation[row];
}

std::optional<std::int64_t> peak_reserved(model::pool const& pool, engine::answer const& answer) {
  if (!pool.stats.reserved.empty()) return std::ranges::max(pool.stats.reserved.stored());
  auto const start = reserved_start(pool, answer);
  return start ? std::optional{*start + answer.peak.level} : std::nullopt;
}

std::optional<std::int64_t> peak_awaiting_free(model::pool const& pool,
                                               engine::answer const& answer) {
  if (!pool.tracks_awaiting_free) return std::nullopt;
  std::int64_t end = 0;
  for (auto const& segment :
       pool.final_segments ? *pool.final_segments : std::span<model::final_segment const>{}) {
    for (auto const& block : segment.blocks) {
      if (block.state == model::final_block::status::awaiting_free) end += block.requested;
    }
  }
  return std::max(answer.counts.older_bytes, end - answer.end_level) + answer.peak.level;
}

void add_other_series(subject const& asked, std::span<pool_summary> summaries) {
  std::vector<series> others;
  for (auto const* pool : asked.pools) {
    others.push_back({pool, &pool->reserved});
    others.push_back({pool, &pool->awaiting_free});
  }
  auto const answers = replay_series(asked, others, {});
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    auto const& pool = *asked.pools[i];
    summaries[i].peak_reserved_bytes = peak_reserved(pool, answers[2 * i]);
    summaries[i].peak_awaiting_free_bytes = peak_awaiting_free(pool, answers[2 * i + 1]);
    summaries[i].ooms = std::ranges::count(pool.notices.kind, model::event_kind::oom);
  }
}

}  // namespace

std::vector<pool_summary> summarize(subject const& asked, analyze_options const& options) {
  engine::query const wanted{.live_sets = {engine::moment::peak()},
                             .boxes = {engine::box_plan::unit::time, chart_columns}};
  std::vector<pool_summary> summaries;
  for (auto const& replayed : replay_pools(asked, wanted, options.rows.by)) {
    auto const& answer = replayed.answer;
    auto& summary = summaries.emplace_back();
    summary.name = replayed.pool->name;
    summary.allocs = answer.counts.allocs;
    summary.frees = answer.order.events - answer.counts.allocs;
    summary.start_bytes = replayed.start_bytes;
    summary.peak_bytes = replayed.bytes(answer.peak.level);
    summary.end_bytes = replayed.bytes(answer.end_level);
    summary.sizes_are_requested = replayed.pool->sizes == model::size_meaning::requested;
    summary.peak_time_ns = replayed.time_ns(answer.peak.at);
    summary.at_peak = replayed.breakdown(answer.live_sets.front(), options.rows.top);
    summary.first_time_ns = replayed.time_ns(0);
    summary.last_time_ns = replayed.time_ns(answer.order.events - 1);
    summary.chart = chart_of(replayed);
    add_allocator_figures(replayed, summary);
  }
  add_other_series(asked, summaries);
  return summaries;
}

}  // namespace memprof::analysis
