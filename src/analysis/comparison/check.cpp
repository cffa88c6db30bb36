#include <algorithm>
#include <map>

#include "analysis/comparison/pool_pairing.hpp"
#include "analysis/comparison/site_pairing.hpp"
#include "analysis/job_shape.hpp"
#include "analysis/top_rows.hpp"

namespace memprof::analysis {
namespace {

void drop_host_pools(summaries& run) {
  auto const is_host = [](pool_summary const& pool) {
    return pool.plan_of.empty() && !is_gpu_pool(pool.name);
  };
  for (auto& trace : run.traces) {
    if (!std::ranges::all_of(trace.pools, is_host)) std::erase_if(trace.pools, is_host);
  }
}

/// Lets the highest dump of each rank stand for it, in place of the latest.
void prefer_highest_dumps(summaries& run) {
  auto const height = [](summary_trace const* trace) {
    return std::ranges::max_element(trace->pools, {}, &pool_summary::peak_bytes)->peak_bytes;
  };
  std::map<std::pair<std::int64_t, std::string_view>, summary_trace*> highest;
  for (auto& trace : run.traces) {
    if (!trace.rank || trace.pools.empty()) continue;
    trace.is_latest = false;
    auto& best = highest[{*trace.rank, trace.format}];
    if (!best || height(&trace) > height(best)) best = &trace;
  }
  for (auto const& [series, trace] : highest) trace->is_latest = true;
}

/// `baseline` may be null.
checked_pool judge(trace_info const& trace, pool_summary const& pool, pool_summary const* baseline,
                   check_options const& options) {
  checked_pool checked{origin_of(trace, pool),
                       pool.peak_bytes,
                       options.max_peak_bytes.value_or(INT64_MAX),
                       {},
                       {},
                       {}};
  if (!checked.passed()) {
    checked.at_peak = pool.at_peak;
    keep_top(checked.at_peak, options.rows.top, add_row);
  }
  if (!baseline) return checked;
  auto const before = baseline->peak_bytes;
  auto const limit = before + std::min(options.max_increase.of(before), INT64_MAX - before);
  checked.baseline_bytes = before;
  checked.limit_bytes = std::min(checked.limit_bytes, limit);
  if (pool.peak_bytes > limit) {
    checked.changes = changed_sites(baseline->at_peak, pool.at_peak, 0);
    std::ranges::stable_sort(checked.changes, std::greater{}, &site_change::delta_bytes);
    keep_top_changes(checked.changes, options.rows.top);
  }
  return checked;
}

check_verdict verdict_of(check_result const& answer) {
  if (!std::ranges::all_of(answer.pools, &checked_pool::passed)) return check_verdict::failed;
  return answer.pools.empty() || std::ranges::any_of(answer.caveats, &caveat::is_gap)
             ? check_verdict::inconclusive
             : check_verdict::passed;
}

}  // namespace

check_result check_peaks(summaries run, std::optional<summaries> baseline,
                         check_options const& options, bool every_pool) {
  check_result answer;
  caveat_list caveats;
  auto const prepare = [&](summaries& input, bool is_baseline) {
    auto report = report_of(input);
    if (!every_pool) drop_host_pools(input);
    caveats.review(input, is_baseline);
    prefer_highest_dumps(input);
    return report;
  };
  answer.input = prepare(run, false);

  pool_summary const empty;
  std::map<pool_summary const*, pool_summary const*> baseline_of;
  if (baseline) {
    answer.baseline = prepare(*baseline, true);
    for (auto const& pair : pair_pools(*baseline, run, caveats)) {
      if (pair.new_pool) {
        baseline_of[pair.new_pool] = pair.old_pool ? pair.old_pool : &empty;
      } else {
        caveats.add(caveat_kind::pool_gone, *pair.new_trace);
      }
    }
  }
  for (auto const& trace : run.traces) {
    for (auto const& pool : trace.pools) {
      auto checked = judge(trace, pool, baseline_of[&pool], options);
      // A lower dump can still have the highest peak on one of its devices.
      bool const counts = checked.baseline_bytes || (trace.is_latest && options.max_peak_bytes);
      if (counts || !checked.passed()) answer.pools.push_back(std::move(checked));
    }
  }
  std::ranges::stable_sort(answer.pools, {}, [](checked_pool const& pool) {
    return std::pair{pool.limit_bytes - pool.peak_bytes, pool.rank};
  });
  answer.caveats = std::move(caveats).sorted();
  answer.verdict = verdict_of(answer);
  return answer;
}

}  // namespace memprof::analysis
