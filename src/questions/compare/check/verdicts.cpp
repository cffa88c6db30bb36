#include "questions/compare/check/verdicts.hpp"

#include <tuple>

#include "questions/compare/pairing.hpp"
#include "replay/doubt/doubts.hpp"

namespace memprof::questions {
namespace {

using enum check_verdict;

/// One that ended the run stays.
void drop_host_pools(summaries& run) {
  auto const is_host = [](pool_summary const& pool) { return pool.kind.is_host(); };
  for (auto& trace : run.traces) {
    if (std::ranges::all_of(trace.pools, is_host)) continue;
    std::erase_if(trace.pools, [&](auto const& pool) {
      return is_host(pool) && !pool.ended_by_oom.value_or(true);
    });
  }
}

/// Follows the name of a pool.
std::string describe(further_limit const& limit, reading const& found) {
  std::string what = limit.on == limit_kind::leak ? "leak" : "reserved bytes";
  if (limit.purpose) what = name_of(*limit.purpose);
  if (!found.least) return fmt::format("cannot be checked for its {}: {}.", what, found.remark);
  if (limit.on == limit_kind::leak && found.least == 0) return "has no leak.";
  auto const [bytes, allowed] = format_against(*found.least, limit.bytes);
  auto seen = limit.on == limit_kind::leak ? fmt::format("leaks {} a step", bytes)
                                           : "reserves up to " + bytes;
  if (limit.purpose) seen = fmt::format("holds up to {} of {}", bytes, what);
  return fmt::format("{}, {} the limit of {}.{}", seen,
                     found.least > limit.bytes ? "over" : "within", allowed, found.remark);
}

check_verdict worse(check_verdict a, check_verdict b) {
  return std::ranges::max(a, b, {}, severity);
}

struct device {
  trace_info const* trace = nullptr;
  pool_summary const* pool = nullptr;
};

/// Gives a verdict only if it holds whichever way each doubt falls, and else says what is in the
/// way.
class judge {
 public:
  judge(check_options const& options, bool has_window, caveat_list& caveats)
      : _options{options}, _has_window{has_window}, _caveats{caveats} {}

  checked_pool operator()(device run, std::optional<device> baseline) {
    checked_pool checked;
    static_cast<pool_origin&>(checked) = origin_of(*run.trace, *run.pool);
    checked.peak_bytes = run.pool->peak_bytes;
    checked.limit_bytes = _options.max_peak_bytes.value_or(INT64_MAX);
    checked.ended_by_oom = run.pool->ended_by_oom == true;
    checked.verdict = of_failures(run);
    if (_options.max_peak_bytes) checked.verdict = worse(checked.verdict, of_max_peak(run));
    if (checked.ended_by_oom || checked.peak_bytes > checked.limit_bytes) {
      checked.at_peak = run.pool->at_peak;
      keep_top(checked.at_peak, _options.rows.top, add_row);
    }
    if (baseline) compare(checked, run, *baseline);
    mention(run, false);
    if (baseline) mention(*baseline, true);
    return checked;
  }

  checked_limit operator()(device run, further_limit const& limit) {
    checked_limit checked;
    static_cast<pool_origin&>(checked) = origin_of(*run.trace, *run.pool);
    auto const known = limit.readings.find(key_of(checked));
    auto const found =
        known == limit.readings.end() ? reading{.remark = "it has too few events"} : known->second;
    checked.on = limit.on;
    checked.purpose = limit.purpose;
    checked.bytes = found.least;
    checked.limit_bytes = limit.bytes;
    checked.text = describe(limit, found);
    auto may_be_higher = reasons_to_be_higher(*run.pool);
    // Memory that is older than the recording changes no difference between its steps.
    if (limit.on == limit_kind::leak)
      std::erase(may_be_higher, model::info_of(model::problem::uncounted_start).name);
    if (found.least > limit.bytes) {
      if (!blocks(reasons_to_be_lower(*run.pool), run, false)) checked.verdict = failed;
    } else if (found.most && found.most <= limit.bytes) {
      if (!blocks(may_be_higher, run, false)) checked.verdict = passed;
    }
    return checked;
  }

 private:
  void mention(device one, bool is_baseline) {
    for (auto const name : one.pool->doubts)
      _caveats.add_doubt(name, *one.trace, is_baseline, false);
  }

  /// Whether there is a reason.
  bool blocks(doubt_list const& reasons, device one, bool is_baseline) {
    for (auto const name : reasons) _caveats.add_doubt(name, *one.trace, is_baseline, true);
    return !reasons.empty();
  }

  check_verdict of_failures(device run) {
    if (run.pool->ended_by_oom) return *run.pool->ended_by_oom ? failed : passed;
    _caveats.block(caveat_kind::ran_out, *run.trace);
    return inconclusive;
  }

  check_verdict of_max_peak(device run) {
    if (run.pool->peak_bytes > _options.max_peak_bytes) {
      return blocks(reasons_to_be_lower(*run.pool), run, false) ? inconclusive : failed;
    }
    if (!_has_window && run.pool->lifetime_peak_bytes > _options.max_peak_bytes) {
      _caveats.block(caveat_kind::higher_before, *run.trace);
      return inconclusive;
    }
    return blocks(reasons_to_be_higher(*run.pool), run, false) ? inconclusive : passed;
  }

  check_verdict of_excess(device run, device baseline) {
    bool const has_died = baseline.pool->ended_by_oom != false;
    if (has_died) _caveats.block(caveat_kind::ran_out, *baseline.trace, true);
    bool const of_run = blocks(reasons_to_be_lower(*run.pool), run, false);
    bool const of_baseline =
        blocks(reasons_to_be_higher(*baseline.pool, *run.pool), baseline, true);
    return has_died || of_run || of_baseline ? inconclusive : failed;
  }

  check_verdict of_no_excess(device run, device baseline) {
    bool const of_run = blocks(reasons_to_be_higher(*run.pool, *baseline.pool), run, false);
    bool const of_baseline = blocks(reasons_to_be_lower(*baseline.pool), baseline, true);
    return of_run || of_baseline ? inconclusive : passed;
  }

  void compare(checked_pool& checked, device run, device baseline) {
    auto const before = baseline.pool->peak_bytes;
    auto const limit = before + std::min(_options.max_increase.of(before), INT64_MAX - before);
    bool const exceeds = checked.peak_bytes > limit;
    auto const verdict = exceeds ? of_excess(run, baseline) : of_no_excess(run, baseline);
    checked.verdict = worse(checked.verdict, verdict);
    checked.baseline_bytes = before;
    checked.baseline_path = baseline.trace->path;
    checked.limit_bytes = std::min(checked.limit_bytes, limit);
    if (!exceeds) return;
    checked.changes = changed_sites(baseline.pool->at_peak, run.pool->at_peak, 0);
    std::ranges::stable_sort(checked.changes, std::greater{}, &site_change::delta_bytes);
    keep_top_changes(checked.changes, _options.rows.top);
  }

  check_options const& _options;
  bool _has_window;
  caveat_list& _caveats;
};

void put_worst_first(check_result& answer) {
  std::ranges::stable_sort(answer.pools, {}, [](checked_pool const& pool) {
    return std::tuple{-severity(pool.verdict), !pool.ended_by_oom,
                      pool.limit_bytes - pool.peak_bytes, pool.rank};
  });
  std::ranges::stable_sort(answer.limits, {}, [](checked_limit const& limit) {
    return std::tuple{-severity(limit.verdict), limit.limit_bytes - limit.bytes.value_or(0),
                      limit.rank};
  });
}

check_verdict verdict_of(check_result const& answer) {
  if (answer.pools.empty()) return inconclusive;
  bool const has_gap = std::ranges::any_of(answer.caveats, &caveat::is_gap);
  auto const of_limits = answer.limits.empty() ? passed : answer.limits.front().verdict;
  return worse(worse(answer.pools.front().verdict, of_limits), has_gap ? inconclusive : passed);
}

}  // namespace

int severity(check_verdict verdict) {
  if (verdict == failed) return 2;
  return verdict == inconclusive ? 1 : 0;
}

std::pair<std::string, std::string> format_against(std::int64_t bytes, std::int64_t limit) {
  if (bytes == limit || format_bytes(bytes) != format_bytes(limit))
    return {format_bytes(bytes), format_bytes(limit)};
  return {format_count(bytes) + " B", format_count(limit) + " B"};
}

checked_limit const* deciding_limit(check_result const& answer) {
  if (answer.limits.empty() || answer.limits.front().verdict != answer.verdict) return nullptr;
  auto const& peak = answer.pools.front();
  bool const peak_decides =
      peak.verdict == answer.verdict && (!peak.passed() || peak.limit_bytes != INT64_MAX);
  return peak_decides ? nullptr : &answer.limits.front();
}

check_result check_peaks(summaries run, std::optional<summaries> baseline,
                         check_options const& options, std::span<further_limit const> further,
                         bool every_pool) {
  check_result answer;
  caveat_list caveats;
  pool_sources sources;
  auto const prepare = [&](summaries& input, bool is_baseline) {
    auto report = report_of(input);
    if (!every_pool) drop_host_pools(input);
    caveats.review(input, is_baseline);
    sources.merge(fold_dumps(input));
    return report;
  };
  answer.input = prepare(run, false);

  pool_summary const empty;
  std::map<pool_summary const*, std::optional<device>> baseline_of;
  if (baseline) {
    answer.baseline = prepare(*baseline, true);
    for (auto const& pair : pair_pools(*baseline, run, caveats)) {
      if (!pair.new_pool) {
        caveats.add(caveat_kind::pool_gone, *pair.new_trace);
      } else if (pair.old_pool) {
        baseline_of[pair.new_pool] = {sources.at(pair.old_pool), pair.old_pool};
      } else if (pair.old_trace->status == trace_status::complete &&
                 !has_problem(*pair.old_trace, model::problem::no_gpu_events)) {
        // Only a baseline without these gaps shows that the device was not used.
        baseline_of[pair.new_pool] = {pair.old_trace, &empty};
      }
    }
  }
  judge verdict_on{options, has_window(run.selection), caveats};
  for (auto const& trace : run.traces) {
    for (auto const& pool : trace.pools) {
      auto const before = baseline_of[&pool];
      if (!before && !options.max_peak_bytes && further.empty() && pool.ended_by_oom != true)
        continue;
      device const one{sources.at(&pool), &pool};
      answer.pools.push_back(verdict_on(one, before));
      for (auto const& limit : further) answer.limits.push_back(verdict_on(one, limit));
    }
  }
  put_worst_first(answer);
  answer.caveats = std::move(caveats).sorted();
  answer.verdict = verdict_of(answer);
  return answer;
}

}  // namespace memprof::questions
