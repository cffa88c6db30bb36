#include "job/summaries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "analysis/comparison/caveats.hpp"
#include "analysis/job_shape.hpp"
#include "job/graph_flags.hpp"
#include "job/merge.hpp"
#include "job/name_patterns.hpp"
#include "job/open_input.hpp"
#include "job/selection.hpp"
#include "readers/formats.hpp"
#include "readers/lookalikes.hpp"
#include "readers/saved_result/reader.hpp"

namespace memprof::jobs {
namespace {

using analysis::summaries;

/// Each with its value.
std::vector<std::string_view> flags_in(std::string_view selection) {
  std::vector<std::string_view> flags;
  while (!selection.empty()) {
    flags.push_back(selection.substr(0, selection.find(" --")));
    selection.remove_prefix(std::min(selection.size(), flags.back().size() + 1));
  }
  return flags;
}

void select_pools(summaries& saved, job const& input) {
  name_patterns patterns{input.pools};
  for (auto& trace : saved.traces) {
    auto const dropped = std::erase_if(trace.pools, [&](pool_summary const& pool) {
      return !patterns.match(pool.name) ||
             (input.gpu_pools_only && !analysis::is_gpu_pool(pool.name));
    });
    if (dropped > 0 && trace.pools.empty()) {
      trace.remark = patterns.empty() ? "No pool is on a GPU." : analysis::no_pool_selected;
    }
    auto const on_gpu = [](pool_summary const& pool) { return analysis::is_gpu_pool(pool.name); };
    bool const has_gpu = std::ranges::any_of(trace.pools, on_gpu);
    for (auto& pool : trace.pools) {
      if (input.capacity_bytes && on_gpu(pool) == has_gpu)
        pool.capacity_bytes = input.capacity_bytes;
    }
  }
  if (!patterns.unmatched().empty() && !patterns.seen().empty()) {
    throw usage_error{fmt::format("no pool matches '{}'; there are: {}",
                                  *patterns.unmatched().begin(), fmt::join(patterns.seen(), ", "))};
  }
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
    saved.missing_ranks = analysis::absent_ranks(wanted.listed, present);
    if (saved.traces.empty()) throw usage_error{"no saved trace has such a rank"};
  }
  if (auto const ranked = analysis::worst_first(saved); wanted.worst && !ranked.empty()) {
    auto worst = *ranked.front().trace;
    std::erase_if(saved.traces,
                  [](trace_info const& trace) { return trace.status != trace_status::failed; });
    saved.traces.push_back(std::move(worst));
    std::ranges::sort(saved.traces, {}, &trace_info::path);
  }
}

summaries load_saved(job const& input, grouping by, timelines wanted) {
  auto const& path = input.paths.front();
  if (!input.rank_pattern.empty() || !input.graph.run_metadata.empty() ||
      (input.graph.simulated != machine{} && !input.graph.is_for_other_side)) {
    throw usage_error{path + " is a saved result, to which --rank-pattern, --run-metadata and " +
                      "--machine cannot be applied; give them to analyze"};
  }
  auto saved = merge_saved(input, wanted);
  auto const asked = describe_selection(input, by);
  auto const fixed = fixed_flags(asked);
  auto const was_read = [](trace_info const& trace) {
    return trace.status != trace_status::failed;
  };
  if (!fixed.empty() && fixed != fixed_flags(saved.selection) &&
      std::ranges::any_of(saved.traces, was_read)) {
    throw usage_error{fmt::format(
        "{} was saved with {}, and '{}' cannot be applied to it; save it again, or give the traces",
        path, saved.selection.empty() ? "no options" : "'" + saved.selection + "'", fixed)};
  }
  select_pools(saved, input);
  select_ranks(saved, input.ranks);
  auto flags = flags_in(saved.selection);
  for (auto const flag : flags_in(asked)) {
    if (std::ranges::count(flags, flag) == 0) flags.push_back(flag);
  }
  saved.selection = fmt::format("{}", fmt::join(flags, " "));
  return saved;
}

/// Whether the file is a trace, or a spoilt one that `merge` would pass over.
bool is_for_a_reader(std::string const& path, std::string_view head) {
  return readers::recognise(head) != nullptr ||
         (readers::is_meant_as_a_trace(path, head) && !readers::is_meant_as_a_result(path, head));
}

void join(summaries& all, summaries fresh, job const& input) {
  if (fixed_flags(all.selection) != fixed_flags(fresh.selection)) {
    throw usage_error{fmt::format("the saved results were made with '{}'; give that again",
                                  fixed_flags(all.selection))};
  }
  std::set<std::string> paths;
  for (auto const& trace : fresh.traces) paths.insert(trace.path);
  std::erase_if(all.traces, [&](trace_info const& trace) { return paths.contains(trace.path); });
  std::ranges::move(fresh.traces, std::back_inserter(all.traces));
  std::ranges::sort(all.traces, {}, &trace_info::path);
  analysis::order_dumps(analysis::pointers_to<trace_info>(all.traces));
  all.missing_ranks = analysis::missing_ranks(analysis::pointers_to<trace_info const>(all.traces),
                                              input.world_size);
}

summaries gather(job const& input, grouping by, summarizer const& summarize, timelines wanted) {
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
  if (traces.paths.empty()) return load_saved(saved, by, wanted);

  // Ranks are chosen among all, wherever each is from.
  saved.ranks = traces.ranks = {};
  auto all = load_saved(saved, by, wanted);
  join(all, summarize(traces), input);
  select_ranks(all, input.ranks);
  return all;
}

}  // namespace

bool holds_saved_results(std::string const& path, job const& input) {
  bool any_saved = false;
  for (auto const& file : find_inputs({path}, input)) {
    std::error_code absent;
    bool const is_stored = file.path != "-" && std::filesystem::is_regular_file(file.path, absent);
    if (!is_stored && !input.in_memory.contains(file.path)) continue;
    try {
      auto const opened = open_input(file.path, input);
      if (readers::saved_result::recognises(opened.head())) {
        any_saved = true;
      } else if (is_for_a_reader(file.path, opened.head())) {
        return false;
      }
    } catch (input_error const&) {
      if (is_for_a_reader(file.path, "")) return false;
    }
  }
  return any_saved;
}

std::string fixed_flags(std::string_view selection) {
  constexpr std::array applicable{"--rank ", "--world-size ", "--pool ", "--gpu-only",
                                  "--capacity "};
  auto fixed = flags_in(selection);
  std::erase_if(fixed, [&](std::string_view flag) {
    return std::ranges::any_of(applicable, [&](auto name) { return flag.starts_with(name); });
  });
  return fmt::format("{}", fmt::join(fixed, " "));
}

job as_one_side(job run) {
  run.graph.is_for_other_side = true;
  return run;
}

void expect_like_options(job const& old_run, summaries const& before, job const& new_run,
                         summaries const& after, grouping by) {
  auto both = analysis::report_of(before).traces;
  both.insert(both.end(), after.traces.begin(), after.traces.end());
  for (auto const* run : {&old_run, &new_run}) refuse_unused_graph_flags(run->graph, both);

  auto const asked = [by](job const& run) { return fixed_flags(describe_selection(run, by)); };
  auto const old_flags = fixed_flags(before.selection);
  auto const new_flags = fixed_flags(after.selection);
  auto const is_unread = [](summaries const& side) {
    return std::ranges::count(side.traces, trace_status::failed, &trace_info::status) ==
           std::ssize(side.traces);
  };
  if (old_flags != new_flags && asked(old_run) == asked(new_run) && !is_unread(before) &&
      !is_unread(after)) {
    throw usage_error{fmt::format("{} and {} were made with different options: '{}' and '{}'",
                                  old_run.paths.front(), new_run.paths.front(), old_flags,
                                  new_flags)};
  }
}

result<pool_summary> summaries_of(job const& input, grouping by) {
  return gather(
      input, by, [by](job const& traces) { return analyze(traces, {{by}}); }, timelines::dropped);
}

result<pool_summary> summaries_of(job const& input, grouping by, summarizer const& summarize) {
  return gather(input, by, summarize, timelines::kept);
}

}  // namespace memprof::jobs
