#include "questions/analyze/parts.hpp"
#include "questions/modules/plans.hpp"
#include "replay/column_maximum.hpp"
#include "replay/doubt/doubts.hpp"
#include "replay/event_order.hpp"
#include "replay/purpose/layers.hpp"
#include "replay/purpose/split.hpp"
#include "replay/series.hpp"

namespace memprof::questions {
namespace {

constexpr std::int64_t timeline_spans = 256;

std::vector<std::int64_t> timeline_of(replayed_pool const& replayed) {
  std::vector<std::int64_t> highest;
  highest.reserve(replayed.answer.boxes.size());
  auto inherited = replayed.answer.window.start_level;
  for (auto const& box : replayed.answer.boxes) {
    highest.push_back(replayed.bytes(std::max(inherited, box.top.level)));
    inherited = box.end_level;
  }
  return highest;
}

/// The highest of a figure that is stated with some leading rows, from the start of the window to
/// its end. Times tell which rows those are, so that the order of events is not needed.
std::int64_t highest_stated(replayed_pool const& replayed, std::span<std::int64_t const> stated,
                            engine::time_range window) {
  if (window.is_everything()) return std::max<std::int64_t>(0, column_maximum(stated));
  std::int64_t highest = 0;
  if (auto const begin = replayed.answer.window.begin; begin > 0) {
    auto const row = replayed.row(begin - 1);
    if (row < stated.size()) highest = std::max(highest, stated[row]);
  }
  auto const& time = replayed.table().time;
  for (std::size_t row = 0; row < stated.size(); ++row) {
    if (window.contains(time[row])) highest = std::max(highest, stated[row]);
  }
  return highest;
}

std::int64_t counter_peak(replayed_pool const& replayed, engine::time_range window) {
  auto const& answer = replayed.answer;
  if (answer.counts.counter_mismatches == 0) return answer.counter_start + answer.peak.level;
  return std::max(answer.window.begin == 0 ? answer.counter_start : 0,
                  highest_stated(replayed, replayed.table().counter, window));
}

std::int64_t allocs_in_window(replayed_pool const& replayed, engine::time_range window) {
  auto const& answer = replayed.answer;
  if (answer.window.events() == answer.order.events) return answer.counts.allocs;
  auto const& table = replayed.table();
  std::int64_t allocs = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    allocs += window.contains(table.time[row]) && opens_block(table.kind[row]) ? 1 : 0;
  }
  return allocs;
}

void add_allocator_figures(replayed_pool const& replayed, engine::time_range window,
                           pool_summary& summary) {
  auto const& stats = replayed.pool->stats;
  if (replayed.pool->plan) summary.plan_of = replayed.pool->plan->module;
  summary.capacity_bytes = replayed.pool->capacity;
  if (replayed.table().has_counter) summary.counter_peak_bytes = counter_peak(replayed, window);
  if (!stats.lifetime_peak.empty()) {
    summary.lifetime_peak_bytes = column_maximum(stats.lifetime_peak.stored());
  }
  if (!stats.reserved.empty())
    summary.peak_reserved_bytes = highest_stated(replayed, stats.reserved.stored(), window);
  if (replayed.answer.peak.at < replayed.answer.window.begin) return;
  auto const row = replayed.row(replayed.answer.peak.at);
  summary.peak_modules = modules_behind(*replayed.trace, replayed.table(), row);
  if (auto const step = replayed.table().step[row]; step != model::no_step) {
    summary.peak_step = step;
  }
  if (!stats.stack_reserved.empty()) summary.stack_bytes_at_peak = stats.stack_reserved[row];
  if (stats.has_fragmentation) summary.fragmentation_at_peak = stats.fragmentation[row];
}

/// As `skip_actions` does. The segments that are left at the dump then still hold some of the
/// history's blocks.
bool may_skip_segment_events(model::pool const& pool) {
  if (!pool.final_segments) return false;
  std::set<std::uint64_t> starts;
  for (auto const& segment : *pool.final_segments) starts.insert(segment.address);
  return starts.empty() || std::ranges::any_of(pool.allocated.address, [&](std::uint64_t address) {
           return starts.contains(address);
         });
}

void add_other_series(selected_trace const& selected, std::span<pool_summary> found) {
  std::vector<series> others;
  for (auto const* pool : selected.pools) {
    others.push_back({pool, &pool->reserved});
    others.push_back({pool, &pool->awaiting_free});
  }
  auto const answers = replay_series(selected, others, {});
  for (std::size_t i = 0; i < found.size(); ++i) {
    auto const& pool = *selected.pools[i];
    if (auto const start = reserved_start(pool, answers[2 * i]);
        start && pool.stats.reserved.empty()) {
      auto const reserved = *start + answers[2 * i].peak.level;
      if (reserved >= found[i].peak_bytes || !may_skip_segment_events(pool))
        found[i].peak_reserved_bytes = reserved;
    }
    if (auto const start = awaiting_free_start(pool, answers[2 * i + 1])) {
      found[i].peak_awaiting_free_bytes = *start + answers[2 * i + 1].peak.level;
    }
    found[i].ooms = std::ssize(failed_rows(pool.notices, selected.window));
    found[i].ended_by_oom = is_ended_by_oom(pool, selected.window);
  }
}

}  // namespace

engine::query summary_query(selected_trace const& selected) {
  auto query = purpose_query(selected);
  query.levels = query.partners;
  query.live_sets = {engine::moment::peak()};
  query.boxes = {engine::box_plan::unit::time, timeline_spans};
  return query;
}

std::vector<pool_summary> summarize(selected_trace const& selected,
                                    std::span<replayed_pool const> pools, std::size_t top) {
  std::vector<pool_summary> found;
  for (auto const& replayed : pools) {
    auto const& answer = replayed.answer;
    auto& summary = found.emplace_back();
    summary.name = replayed.pool->name;
    summary.kind = replayed.pool->kind;
    summary.allocs = allocs_in_window(replayed, selected.window);
    summary.frees = answer.window.events() - summary.allocs;
    summary.start_bytes = replayed.bytes(answer.window.start_level);
    summary.peak_bytes = replayed.bytes(answer.peak.level);
    summary.end_bytes = replayed.bytes(answer.window.end_level);
    summary.sizes_are_requested = replayed.pool->sizes == model::size_meaning::requested;

    summary.at_peak = replayed.breakdown(replayed.live_at(engine::moment::peak()), top);
    if (answer.window.events() > 0) {
      summary.peak_time_ns = replayed.time_ns(answer.peak.at);
      summary.first_time_ns = replayed.time_ns(answer.window.begin);
      summary.last_time_ns = replayed.time_ns(answer.window.end - 1);
      summary.timeline = timeline_of(replayed);
    }
    summary.doubts = doubts_within(selected.window.from, selected.file_problems, replayed.problems);
    add_allocator_figures(replayed, selected.window, summary);
    if (replayed.may_tell_purposes()) {
      summary.purpose = split_at(replayed, answer.peak.at);
      summary.phases = phase_peaks(replayed);
    }
    if (replayed.pool->plan) summary.arguments = sum_arguments(replayed);
  }
  add_other_series(selected, found);
  return found;
}

void fold_layers(summaries& answer, bool counts) {
  if (!is_by(answer, "layer")) return;
  for (auto& trace : answer.traces) {
    for (auto& pool : trace.pools) replay::fold_layers(pool.at_peak, counts);
  }
}

std::string_view common_folder(result<pool_summary> const& answer) {
  if (answer.traces.empty()) return {};
  std::string_view const first = answer.traces.front().path;
  std::string_view const shared{first.begin(),
                                std::ranges::mismatch(first, answer.traces.back().path).in1};
  return shared.substr(0, shared.rfind('/') + 1);
}

std::set<std::int64_t> ranks_of(summaries const& answer) {
  std::set<std::int64_t> ranks;
  for (auto const& trace : answer.traces) {
    if (trace.rank) ranks.insert(*trace.rank);
  }
  return ranks;
}

}  // namespace memprof::questions
