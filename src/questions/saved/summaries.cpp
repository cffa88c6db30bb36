#include "questions/saved/summaries.hpp"

#include <fmt/ranges.h>

#include "job/files/job_files.hpp"
#include "job/options/pool_filter.hpp"
#include "job/options/selection.hpp"
#include "job/processes/processes.hpp"
#include "job/worst_pools.hpp"
#include "memprof/analyze.hpp"
#include "questions/analyze/parts.hpp"

namespace memprof::questions {
namespace {

/// `analyze` shows one plan in place of missing events. It must not be compared as a measurement.
void drop_unasked_plans(summaries& saved) {
  for (auto& trace : saved.traces) {
    if (saved.selection.has("--module") || trace.traits.is_one_module) continue;
    std::erase_if(trace.pools, [](auto const& pool) { return !pool.plan_of.empty(); });
  }
}

void select_pools(summaries& saved, job const& input) {
  pool_filter filter{input};
  for (auto& trace : saved.traces) {
    auto const dropped =
        std::erase_if(trace.pools, [&](auto const& pool) { return !filter.keeps(pool); });
    if (dropped > 0 && trace.pools.empty()) filter.explain_none(trace);
    filter.set_capacity(trace.pools, &pool_summary::capacity_bytes);
  }
  filter.finish();
}

void select_ranks(summaries& saved, rank_selection const& wanted) {
  if (!wanted.listed.empty()) {
    auto const is_unlisted = [&](std::optional<std::int64_t> rank) {
      return !rank || !contains(wanted.listed, *rank);
    };
    // A result that could not be read has no rank, but may hold those that are wanted.
    std::erase_if(saved.traces, [&](trace_info const& trace) {
      return is_unlisted(trace.rank) && (trace.rank || trace.status != trace_status::failed);
    });
    std::vector<std::int64_t> present;
    for (auto const& trace : saved.traces) {
      if (trace.rank) present.push_back(*trace.rank);
    }
    saved.missing_ranks = absent_ranks(wanted.listed, present);
    if (saved.traces.empty()) throw usage_error{"no saved trace has such a rank"};
  }
  if (auto const ranked = worst_first(saved); wanted.worst && !ranked.empty()) {
    auto worst = *ranked.front().trace;
    std::erase_if(saved.traces,
                  [](trace_info const& trace) { return trace.status != trace_status::failed; });
    saved.traces.push_back(std::move(worst));
    std::ranges::sort(saved.traces, {}, &trace_info::path);
  }
}

/// Each pool that can tell keeps its categories beside its rows, whatever those are by.
void regroup_by_category(summaries& saved) {
  auto& options = saved.selection.options;
  if (saved.selection.has("--category")) return;
  auto const all = all_pools(saved);
  if (std::ranges::none_of(all, [](auto each) { return each.pool->purpose.has_value(); })) return;
  std::erase_if(options, [](auto const& each) { return each.flag == "--by"; });
  options.insert(options.begin(), {"--by", "category"});
  for (auto& trace : saved.traces) {
    for (auto& pool : trace.pools) {
      std::vector<category_row> const unknown{{category::unknown, pool.peak_bytes}};
      pool.at_peak.clear();
      for (auto const& [what, bytes] : pool.purpose ? pool.purpose->categories : unknown) {
        pool.at_peak.push_back({std::string{name_of(what)}, row_kind::site, bytes, std::nullopt});
      }
    }
  }
}

summaries load_saved(job const& input, breakdown const& rows, timelines wanted) {
  auto const& path = input.paths.front();
  if (!input.rank_pattern.empty() || !input.graph.run_metadata.empty() ||
      (input.graph.simulated != machine{} && !input.graph.is_for_other_side)) {
    throw usage_error{path + " is a saved result, to which --rank-pattern, --run-metadata and " +
                      "--machine cannot be applied; give them to analyze"};
  }
  auto saved = merge_saved(input, wanted);
  if (rows.by == "category" && !rows.only) regroup_by_category(saved);
  auto const asked = describe_selection(input, rows);
  auto const fixed = fixed_options(asked);
  auto const was_read = [](trace_info const& trace) {
    return trace.status != trace_status::failed;
  };
  if (!fixed.empty() && fixed != fixed_options(saved.selection) &&
      std::ranges::any_of(saved.traces, was_read)) {
    throw usage_error{fmt::format(
        "{} was saved with {}, and '{}' cannot be applied to it; save it again, or give the traces",
        path, saved.selection.empty() ? "no options" : "'" + saved.selection.text() + "'",
        fixed.text())};
  }
  drop_unasked_plans(saved);
  select_pools(saved, input);
  select_ranks(saved, input.ranks);
  auto& all = saved.selection.options;
  for (auto const& option : asked.options) {
    if (std::ranges::count(all, option) == 0) all.push_back(option);
  }
  return saved;
}

void join(summaries& all, summaries fresh, job const& input) {
  if (fixed_options(all.selection) != fixed_options(fresh.selection)) {
    throw usage_error{fmt::format("the saved results were made with '{}'; give that again",
                                  fixed_options(all.selection).text())};
  }
  std::set<std::string> paths;
  for (auto const& trace : fresh.traces) paths.insert(trace.path);
  std::erase_if(all.traces, [&](trace_info const& trace) { return paths.contains(trace.path); });
  std::ranges::move(fresh.traces, std::back_inserter(all.traces));
  std::ranges::sort(all.traces, {}, &trace_info::path);
  order_dumps(pointers_to<trace_info>(all.traces));
  all.missing_ranks = missing_ranks(pointers_to<trace_info const>(all.traces), input.world_size);
}

summaries gather(job const& input, breakdown const& rows, summarizer const& summarize,
                 timelines wanted) {
  if (input.part) {
    throw usage_error{
        "--shard does not apply: save each shard with analyze, then give the results"};
  }
  auto traces = input;
  auto saved = input;
  saved.paths.clear();
  traces.paths.clear();
  for (auto const& path : input.paths) {
    (holds_saved_results(path, input) ? saved : traces).paths.push_back(path);
  }
  if (saved.paths.empty()) return summarize(traces);
  if (traces.paths.empty()) return load_saved(saved, rows, wanted);

  // Ranks are chosen among all, wherever each is from.
  saved.ranks = traces.ranks = {};
  auto all = load_saved(saved, rows, wanted);
  join(all, summarize(traces), input);
  select_ranks(all, input.ranks);
  return all;
}

}  // namespace

result<pool_summary> summaries_of(job const& input, breakdown const& rows) {
  breakdown const every_row{rows.by, 0, rows.only};
  auto all = gather(
      input, rows, [&](job const& traces) { return analyze(traces, {every_row}); },
      timelines::dropped);
  if (rows.folds_layers) fold_layers(all, false);  // Counts may differ from side to side.
  return all;
}

result<pool_summary> summaries_of(job const& input, breakdown const& rows,
                                  summarizer const& summarize) {
  return gather(input, rows, summarize, timelines::kept);
}

}  // namespace memprof::questions
