#include "questions/compare/caveats.hpp"

#include <tuple>

#include "job/worst_pools.hpp"
#include "questions/compare/pairing.hpp"

namespace memprof::questions {
namespace {

bool has_bytes(pool_summary const& pool) { return pool.peak_bytes > 0; }
bool has_events(pool_summary const& pool) { return pool.allocs + pool.frees > 0; }
bool has_ooms(pool_summary const& pool) { return pool.ooms > 0; }
bool has_cut_rows(pool_summary const& pool) {
  return std::ranges::count(pool.at_peak, row_kind::other, &site_row::kind) > 0;
}

caveat_kind caveat_for(model::problem_info const& problem) {
  if (problem.id == model::problem::history_incomplete) return caveat_kind::late_history;
  if (problem.of_peak == doubt::lower_bound) return caveat_kind::lower_bound;
  return problem.of_peak == doubt::upper_bound ? caveat_kind::upper_bound : caveat_kind::either_way;
}

void name_in(caveat& found, trace_info const& trace) {
  if (trace.rank) found.ranks.push_back(*trace.rank);
  if (!trace.rank || found.kind == caveat_kind::unreadable) found.paths.push_back(trace.path);
}

}  // namespace

bool has_window(option_list const& selection) {
  return selection.has("--from") || selection.has("--until") || selection.has("--step");
}

caveat& caveat_list::entry(caveat_kind kind, bool is_of_old, std::string_view problem) {
  for (auto& known : _caveats) {
    if (known.kind == kind && known.is_of_old == is_of_old && known.problem == problem)
      return known;
  }
  return _caveats.emplace_back(caveat{.kind = kind, .is_of_old = is_of_old, .problem = problem});
}

void caveat_list::add(caveat_kind kind, trace_info const& trace, bool is_of_old) {
  name_in(entry(kind, is_of_old), trace);
}

void caveat_list::block(caveat_kind kind, trace_info const& trace, bool is_of_old) {
  add(kind, trace, is_of_old);
  entry(kind, is_of_old).blocks_verdict = true;
}

void caveat_list::add_doubt(std::string_view problem, trace_info const& trace, bool is_of_old,
                            bool blocks) {
  auto const& info = *model::problem_named(problem);
  bool const is_told_already =
      (info.loses_events && info.of_peak == doubt::lower_bound) ||
      (info.id == model::problem::no_history &&
       std::ranges::any_of(_caveats, [=](caveat const& each) {
         return each.kind == caveat_kind::final_state_only && each.is_of_old == is_of_old;
       }));
  if (is_told_already) return;
  auto& found = entry(caveat_for(info), is_of_old, info.name);
  name_in(found, trace);
  found.blocks_verdict = found.blocks_verdict || blocks;
}

void caveat_list::review(summary_trace const& trace, option_list const& selection, bool is_of_old) {
  using enum caveat_kind;
  auto const add_if = [&](bool holds, caveat_kind kind) {
    if (holds) add(kind, trace, is_of_old);
    return holds;
  };
  if (add_if(trace.status == trace_status::failed, unreadable)) return;
  add_if(trace.status == trace_status::partial, partial);
  bool const asks_for_modules = selection.has("--module");
  bool const lacks_the_pool = trace.lacks_named_pools;
  // A dump of XLA's has a file for each module, of which the selectors want only some.
  if (trace.pools.empty() && trace.traits.is_one_module && (asks_for_modules || lacks_the_pool))
    return;
  if (add_if(lacks_the_pool, pool_not_found)) return;

  bool const is_idle = std::ranges::none_of(trace.pools, has_events);
  bool const is_blank = is_idle && std::ranges::none_of(trace.pools, has_bytes);
  bool const has_failures = add_if(std::ranges::any_of(trace.pools, has_ooms), ran_out);
  if (add_if(is_idle && !is_blank && has_problem(trace, model::problem::no_history),
             final_state_only) ||
      add_if(is_idle && has_window(selection) && !has_failures, empty_window) ||
      add_if(is_blank, nothing_recorded)) {
    return;
  }
  add_if(has_problem(trace, model::problem::no_gpu_events) && !selection.has("--pool"),
         no_gpu_events);
  add_if(has_problem(trace, model::problem::unread_module) && asks_for_modules, unread_module);
  add_if(!trace.remark.empty(), estimate);
  add_if(std::ranges::any_of(trace.pools, has_cut_rows), rows_cut);
}

void caveat_list::review(summaries const& input, bool is_of_old) {
  for (auto const& trace : input.traces) review(trace, input.selection, is_of_old);
  if (!input.missing_ranks.empty()) {
    entry(caveat_kind::missing_ranks, is_of_old).ranks = input.missing_ranks;
  }
  if (input.shards && !input.shards->is_whole()) entry(caveat_kind::missing_shards, is_of_old);
  if (input.traces.empty() || !input.missing_ranks.empty() || input.selection.has("--rank")) {
    return;
  }
  auto const& first = input.traces.front();
  auto const is_same_rank = [&](trace_info const& trace) { return trace.rank == first.rank; };
  if (first.world_size > 1 && std::ranges::all_of(input.traces, is_same_rank)) {
    add(caveat_kind::one_rank_of_many, first, is_of_old);
  }
}

void caveat_list::note_doubts(summaries const& input, bool is_of_old) {
  for (auto const& trace : input.traces) {
    if (!trace.is_latest) continue;
    for (auto const& counted : trace.problems) {
      if (model::problem_named(counted.name)->of_peak == doubt::none) continue;
      add_doubt(counted.name, trace, is_of_old, false);
    }
    if (trace.pools.empty()) continue;
    for (auto const name : main_pool_of(trace).pool->doubts)
      add_doubt(name, trace, is_of_old, false);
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
  std::ranges::sort(_caveats, {}, [](caveat const& each) {
    return std::tuple{!each.is_gap(), each.kind, each.is_of_old, each.problem};
  });
  return std::move(_caveats);
}

}  // namespace memprof::questions
