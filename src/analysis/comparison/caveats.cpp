#include "analysis/comparison/caveats.hpp"

#include <algorithm>

namespace memprof::analysis {
namespace {

bool has_problem(trace_info const& trace, std::string_view name) {
  return std::ranges::count(trace.problems, name, &problem_count::name) > 0;
}

bool has_events(pool_summary const& pool) { return pool.allocs + pool.frees > 0; }
bool has_ooms(pool_summary const& pool) { return pool.ooms > 0; }
bool has_cut_rows(pool_summary const& pool) {
  return std::ranges::count(pool.at_peak, row_kind::other, &site_row::kind) > 0;
}

void sort_unique(auto& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

input_report report_of(summaries const& input) {
  return {input, {input.traces.begin(), input.traces.end()}};
}

pool_origin origin_of(trace_info const& trace, pool_summary const& pool) {
  return {trace.path, trace.rank, trace.host, pool.name};
}

caveat& caveat_list::entry(caveat_kind kind, bool is_of_old) {
  for (auto& known : _caveats) {
    if (known.kind == kind && known.is_of_old == is_of_old) return known;
  }
  return _caveats.emplace_back(caveat{kind, is_of_old});
}

void caveat_list::add(caveat_kind kind, trace_info const& trace, bool is_of_old) {
  auto& found = entry(kind, is_of_old);
  trace.rank ? found.ranks.push_back(*trace.rank) : found.paths.push_back(trace.path);
}

void caveat_list::review(summary_trace const& trace, bool asks_for_modules, bool is_of_old) {
  using enum caveat_kind;
  auto const add_if = [&](bool holds, caveat_kind kind) {
    if (holds) add(kind, trace, is_of_old);
  };
  add_if(trace.status == trace_status::failed, unreadable);
  if (trace.status == trace_status::failed) return;
  add_if(trace.status == trace_status::partial, partial);
  // A dump of XLA's has a file for each module, of which `--module` wants only some.
  if (trace.remark == no_pool_selected) return;
  if (trace.pools.empty() && asks_for_modules && trace.format == "hlo") return;

  bool const is_blank = std::ranges::none_of(
      trace.pools, [](auto const& pool) { return pool.peak_bytes > 0 || has_events(pool); });
  add_if(is_blank, nothing_recorded);
  if (is_blank) return;
  add_if(has_problem(trace, "no_history") && std::ranges::none_of(trace.pools, has_events),
         final_state_only);
  add_if(std::ranges::any_of(trace.pools, has_ooms), ran_out);
  add_if(has_problem(trace, "history_incomplete"), late_history);
  add_if(!trace.remark.empty(), estimate);
  add_if(std::ranges::any_of(trace.pools, has_cut_rows), rows_cut);
}

void caveat_list::review(summaries const& input, bool is_of_old) {
  auto const selects = [&](std::string_view flag) {
    return input.selection.find(flag) != std::string::npos;
  };
  for (auto const& trace : input.traces) review(trace, selects("--module "), is_of_old);
  if (!input.missing_ranks.empty()) {
    entry(caveat_kind::missing_ranks, is_of_old).ranks = input.missing_ranks;
  }
  if (input.shards && !input.shards->is_whole()) entry(caveat_kind::missing_shards, is_of_old);
  if (input.traces.empty() || !input.missing_ranks.empty() || selects("--rank ")) return;
  auto const& first = input.traces.front();
  auto const is_same_rank = [&](trace_info const& trace) { return trace.rank == first.rank; };
  if (first.world_size > 1 && std::ranges::all_of(input.traces, is_same_rank)) {
    add(caveat_kind::one_rank_of_many, first, is_of_old);
  }
}

void caveat_list::note_earlier_dumps(summaries const& input, bool is_of_old) {
  for (auto const& trace : input.traces) {
    if (!trace.is_latest) add(caveat_kind::earlier_dumps, trace, is_of_old);
  }
}

std::vector<caveat> caveat_list::sorted() && {
  for (auto& each : _caveats) {
    sort_unique(each.ranks);
    sort_unique(each.paths);
  }
  std::ranges::sort(_caveats, {},
                    [](caveat const& each) { return std::pair{each.kind, each.is_of_old}; });
  return std::move(_caveats);
}

}  // namespace memprof::analysis
