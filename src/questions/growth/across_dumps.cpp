
#include <tuple>

#include "job/processes/path_numbers.hpp"
#include "job/processes/processes.hpp"
#include "questions/growth/parts.hpp"

namespace memprof::questions {
namespace {

/// One pool in one dump.
struct dump {
  trace_info const* trace;
  pool_growth* pool;
  final_state const* end;
};

/// The number in the last `step_100`, `iter100` or `iteration-100` of a path.
std::optional<std::int64_t> step_in_path(std::string_view path) {
  std::optional<std::int64_t> step;
  for (auto const& number : numbers_in(path)) {
    if (auto const found = step_in(number)) step = found;
  }
  return step;
}

/// Each dump's step, if `step_of` gives one for all, and they increase.
std::vector<std::int64_t> steps_by(std::span<dump const> series, auto step_of) {
  std::vector<std::int64_t> steps;
  for (auto const& each : series) {
    auto const step = step_of(each);
    if (!step || *step < 0 || (!steps.empty() && *step <= steps.back())) return {};
    steps.push_back(*step);
  }
  return steps;
}

holdings_by_site holdings_of(std::span<dump const> series) {
  holdings_by_site held;
  for (std::size_t i = 0; i < series.size(); ++i) {
    for (auto const& row : series[i].end->sites) {
      auto& site = held[{row.site, row.kind}];
      site.bytes.resize(series.size());
      site.bytes[i] = row.bytes;
      if (!row.blocks) continue;
      site.blocks.resize(series.size());
      site.blocks[i] = *row.blocks;
    }
  }
  return held;
}

pool_growth growth_across(std::span<dump const> all) {
  std::vector<dump> series;
  auto const stride = (all.size() + most_samples - 1) / most_samples;
  for (auto i = (all.size() - 1) % stride; i < all.size(); i += stride) series.push_back(all[i]);
  auto steps = steps_by(series, [](dump each) { return each.end->step; });
  if (steps.empty())
    steps = steps_by(series, [](dump each) { return step_in_path(each.trace->path); });

  pool_growth pool;
  pool.name = series.back().pool->name;
  pool.kind = series.back().pool->kind;
  pool.capacity_bytes = series.back().pool->capacity_bytes;
  pool.ran_out = series.back().pool->ran_out;
  pool.source = steps.empty() ? step_source::dumps : step_source::numbered_dumps;
  pool.steps = steps.empty() ? std::ssize(all) : steps.back() - steps.front();
  for (std::size_t i = 0; i < series.size(); ++i) {
    pool.levels.push_back({steps.empty() ? static_cast<std::int64_t>(i * stride + 1) : steps[i],
                           series[i].end->end_bytes, series[i].end->peak_bytes,
                           series[i].end->reserved_bytes});
  }
  judge_growth(pool, holdings_of(series));
  series.back().end->name_purposes(pool);
  return pool;
}

/// A series sees further than one trace. But a trace has true steps, and the sites of its blocks.
bool says_more(pool_growth const& series, pool_growth const& latest) {
  if (latest.verdict == growth_verdict::unknown) return true;
  if (series.verdict != growth_verdict::leak) {
    if (latest.verdict != growth_verdict::leak) return series.verdict < latest.verdict;
    // What seems to leak in one trace may be level from dump to dump, unless it has just begun.
    auto const end_of = [&](std::size_t back) {
      return series.levels[series.levels.size() - back].end_bytes;
    };
    return !latest.after_step && !latest.ran_out &&
           (end_of(1) <= end_of(2) || end_of(1) - series.levels.front().end_bytes <
                                          gained_by(latest, growth_cause::leak) / 4);
  }
  return latest.verdict != growth_verdict::leak || (series.source == step_source::numbered_dumps &&
                                                    series.sites.front().kind == row_kind::site);
}

/// The recorder's dumps at a signal or a failure hold the activations of half a step.
bool is_taken_at_any_moment(trace_info const& trace) {
  constexpr std::array reasons{"_signal.", "_terminated.", "_oom.", "_exception."};
  return trace.history.pid && std::ranges::any_of(reasons, [&](auto reason) {
           return trace.path.find(reason) != std::string::npos;
         });
}

/// Returns whether the latest dump now answers for all.
bool compare(std::span<dump const> series) {
  std::vector<dump> whole;  // A cut file ends in the middle of a step, without its older blocks.
  std::ranges::copy_if(series, std::back_inserter(whole), [](dump each) {
    return each.trace->status == trace_status::complete && !is_taken_at_any_moment(*each.trace);
  });
  auto& latest = *series.back().pool;
  auto const is_apart = [](dump a, dump b) { return !share_a_history(*a.trace, *b.trace); };
  bool const is_certain =
      series.back().trace->rank || std::ranges::adjacent_find(series, is_apart) == series.end();
  // On a CPU, the profiler's counter misses each free between two recordings.
  bool const drifts = latest.kind.allocator == allocator_kind::pytorch_cpu;
  if (whole.size() >= least_steps && !drifts) {
    auto across = growth_across(whole);
    // Files that are only presumed to be a series never overrule a finding.
    bool const may_replace = is_certain || latest.verdict != growth_verdict::leak;
    if (may_replace && says_more(across, latest)) latest = std::move(across);
  }
  if (is_certain) return latest.verdict != growth_verdict::unknown;
  return latest.source >= step_source::numbered_dumps &&
         std::ranges::none_of(series.first(series.size() - 1),
                              [](dump each) { return each.pool->verdict == growth_verdict::leak; });
}

/// The dumps of each process, oldest first.
std::vector<dump_series> series_of(result<pool_growth>& answer) {
  std::map<decltype(series_key(trace_info{})), dump_series> ranked;
  std::map<std::string_view, dump_series> unranked;
  for (auto& trace : answer.traces) {
    if (trace.pools.empty()) continue;
    (trace.rank ? ranked[series_key(trace)] : unranked[trace.format]).push_back(&trace);
  }
  std::vector<dump_series> all;
  for (auto& [key, series] : ranked) {
    std::ranges::sort(series, {}, &trace_info::dump);
    all.push_back(std::move(series));
  }
  for (auto& [key, alike] : unranked)
    std::ranges::move(split_by_process(std::move(alike)), std::back_inserter(all));
  return all;
}

}  // namespace

void compare_dumps(result<pool_growth>& answer, std::span<std::vector<final_state> const> ends) {
  std::map<std::pair<std::size_t, std::string>, std::vector<dump>> all;
  for (std::size_t process = 0; auto const& series : series_of(answer)) {
    for (auto* info : series) {
      auto* const trace = static_cast<trace_result<pool_growth>*>(info);
      auto const* end = ends[static_cast<std::size_t>(trace - answer.traces.data())].data();
      for (auto& pool : trace->pools) all[{process, pool.name}].push_back({trace, &pool, end++});
    }
    ++process;
  }
  std::set<pool_growth const*> superseded;
  for (auto& [key, series] : all) {
    if (!compare(series)) continue;
    for (auto const& each : std::span{series}.first(series.size() - 1))
      superseded.insert(each.pool);
  }
  for (auto& trace : answer.traces) {
    std::vector<pool_growth> kept;
    for (auto& pool : trace.pools) {
      if (!superseded.contains(&pool)) kept.push_back(std::move(pool));
    }
    trace.pools = std::move(kept);
  }
  borrow_freeing_sites(answer, ends);
}

}  // namespace memprof::questions
