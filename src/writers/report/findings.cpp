#include "writers/report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analysis/leaks.hpp"
#include "writers/comparison.hpp"
#include "writers/growth.hpp"
#include "writers/oom.hpp"
#include "writers/oom_advice.hpp"
#include "writers/text_common.hpp"

namespace memprof::writers::report {
namespace {

using analysis::report::run_survey;

constexpr std::size_t most_details = 4;

auto first_few(auto const& items) { return items | std::views::take(most_details); }

pool_origin origin(trace_info const& trace, std::string const& pool) {
  return {trace.path, trace.rank, trace.host, pool};
}

void add_failures(run_survey const& run, std::vector<finding>& all) {
  auto const failures = analysis::all_failures(run.ooms);
  if (failures.empty()) return;
  trace_list const traces{run.ooms};
  finding found{tone::alarm, "Out of memory", describe_failures(traces, failures)};
  auto const groups = analysis::group_failures(failures);
  for (auto const& group : first_few(groups)) {
    auto const& [trace, pool, failure] = group.earliest;
    found.details.push_back(
        failures.size() == 1
            ? "Asked for by " + failure->site
            : fmt::format(
                  "{}{} asked for by {} ({})", format_count(group.failures, "allocation"),
                  traces.is_job() && !group.ranks.empty() ? " on " + name_ranks(group.ranks) : "",
                  failure->site, name_of(failure->verdict)));
    found.pools.push_back(origin(*trace, pool->name));
  }
  std::ranges::move(advise(failures.front()), std::back_inserter(found.details));
  all.push_back(std::move(found));
}

/// A saved result only counts them.
void add_saved_failures(run_survey const& run, std::vector<finding>& all) {
  finding found{tone::alarm, "Out of memory", ""};
  std::vector<trace_info const*> traces;
  for (std::size_t i = 0; auto const& trace : run.job.traces) {
    auto const& views = run.views[i++];
    auto const* pool = analysis::standing_of(trace).pool;
    if (!pool || pool->ooms == 0 || !views.front().is_sketch) continue;
    traces.push_back(&trace);
    if (found.pools.size() < most_details) found.pools.push_back(origin(trace, pool->name));
  }
  if (traces.empty()) return;
  found.text =
      fmt::format("An allocation failed in {}. A saved result cannot tell why; the trace can.",
                  trace_list::name_all(traces));
  all.push_back(std::move(found));
}

void add_growth(run_survey const& run, std::vector<finding>& all) {
  auto const [trace, pool, text] = headline(run.growth);
  if (!pool || pool->verdict == growth_verdict::unknown) return;
  if (pool->verdict == growth_verdict::steady) {
    all.push_back({tone::fine, "Growth", text});
    return;
  }
  finding found{tone::warning,
                pool->verdict == growth_verdict::leak ? "Leak" : "Rising peak",
                text,
                {},
                {origin(*trace, pool->name)}};
  auto const leaks = analysis::all_leaks(run.growth);
  for (auto const& leak : first_few(leaks)) {
    if (leaks.size() == 1 && leak.ranks.size() <= 1) break;  // The text has said it.
    found.details.push_back(fmt::format(
        "{} keeps up to {} more each time{}", leak.site->site,
        format_bytes(leak.site->bytes_per_step),
        run.job.traces.size() > 1 && !leak.ranks.empty() ? ", on " + name_ranks(leak.ranks) : ""));
  }
  if (pool->source == step_source::repetition) {
    found.details.emplace_back(
        "No steps are marked. If what repeats here is a layer, this is only a forward pass.");
  }
  all.push_back(std::move(found));
}

void add_odd_ranks(ranks_result const& ranks, std::vector<finding>& all) {
  auto const has_peers = [](rank_group const& group) { return group.pools.size() > 1; };
  if (std::ranges::none_of(ranks.groups, has_peers)) return;
  if (ranks.outliers.empty()) {
    auto const how = reservation(ranks.caveats).empty() ? tone::fine : tone::plain;
    all.push_back({how, "Ranks", headline(ranks)});
    return;
  }
  finding found{tone::warning, ranks.outliers.size() == 1 ? "Odd rank" : "Odd ranks",
                headline(ranks)};
  for (auto const& odd : first_few(ranks.outliers)) found.pools.push_back(ranks.pools[odd.pool]);
  all.push_back(std::move(found));
}

void add_peak(run_survey const& run, std::vector<finding>& all) {
  auto ranked = analysis::worst_first(run.job);
  if (ranked.empty()) return;
  auto const [trace, pool] = std::ranges::max(ranked, {}, [](analysis::standing each) {
    return std::pair{analysis::is_gpu_pool(each.pool->name), each.pool->peak_bytes};
  });
  trace_list const traces{run.job};
  auto text = fmt::format("{}{} peaks at {}", ranked.size() > 1 ? "The highest, " : "",
                          traces.name_pool(*trace, pool->name) + (ranked.size() > 1 ? "," : ""),
                          format_bytes(pool->peak_bytes));
  if (pool->capacity_bytes) {
    text += fmt::format(", {} of its {}", format_share(pool->peak_bytes, *pool->capacity_bytes),
                        format_bytes(*pool->capacity_bytes));
  }
  text += '.';
  if (!pool->at_peak.empty()) {
    auto const& top = pool->at_peak.front();
    text +=
        fmt::format(" The largest part, {}, is {}{}.", format_share(top.bytes, pool->peak_bytes),
                    top.kind == row_kind::site ? "held by " : "", top.site);
  }
  if (auto const doubts = writers::doubt_text(*trace); !doubts.empty()) text += ' ' + doubts;
  all.push_back({tone::plain, "Peak", text, {}, {origin(*trace, pool->name)}});
}

void add_errors(std::span<input_report const* const> inputs, std::vector<std::string>& details) {
  for (std::size_t errors = 0; auto const* input : inputs) {
    for (auto const& trace : input->traces) {
      if (!trace.error.empty() && errors++ < most_details) details.push_back(trace.error);
    }
  }
}

/// Gaps in the input, and then whatever else limits the answer.
void add_caveats(std::span<caveat const> caveats, std::span<input_report const* const> inputs,
                 std::vector<finding>& all) {
  bool const has_sides = inputs.size() > 1;
  finding lost{tone::warning, "Lost data",
               "Some of the input is missing, and the figures leave it out."};
  finding doubts{tone::warning, "Doubts", "Some peaks may not be the real ones."};
  finding limits{tone::plain, "Limits", ""};
  for (auto doubt : caveats) {
    if (!has_sides && inputs.front()->traces.size() == 1) doubt.paths.clear();
    if (doubt.kind == caveat_kind::ran_out && !has_sides) continue;
    bool const is_loss =
        doubt.kind <= caveat_kind::missing_shards || doubt.kind == caveat_kind::no_gpu_events;
    auto const text = caveat_text(doubt, has_sides ? "old" : "", has_sides ? "new" : "");
    if (is_loss) {
      lost.details.push_back(text);
    } else if (!doubt.problem.empty() && doubt.kind != caveat_kind::late_history) {
      doubts.details.push_back(text);
    } else {
      limits.text += (limits.text.empty() ? "" : " ") + text + '.';
    }
  }
  add_errors(inputs, lost.details);
  if (!lost.details.empty()) all.push_back(std::move(lost));
  if (!doubts.details.empty()) all.push_back(std::move(doubts));
  if (!limits.text.empty()) all.push_back(std::move(limits));
}

}  // namespace

std::vector<finding> findings_of(run_survey const& run) {
  std::vector<finding> all;
  add_failures(run, all);
  add_saved_failures(run, all);
  add_odd_ranks(run.ranks, all);
  add_growth(run, all);
  add_peak(run, all);
  add_caveats(run.ranks.caveats, std::array{&run.ranks.input}, all);
  std::ranges::stable_sort(all, {}, &finding::how);
  return all;
}

std::vector<finding> findings_of(diff_result const& changes) {
  auto const delta = changes.pools.empty() ? 0 : changes.pools.front().peak_delta_bytes();
  auto how = delta > 0 ? tone::warning : tone::plain;
  if (delta < 0 && reservation(changes.caveats).empty()) how = tone::fine;
  std::vector<finding> all{{how, "Change", headline(changes)}};
  add_caveats(changes.caveats, std::array{&changes.old_input, &changes.new_input}, all);
  return all;
}

}  // namespace memprof::writers::report
