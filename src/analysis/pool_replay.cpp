#include "analysis/pool_replay.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/top_rows.hpp"

namespace memprof::analysis {
namespace {

using model::problem;

void recover_start(replayed_pool& replayed, model::problem_counts& problems) {
  auto const& answer = replayed.answer;
  // The least that keeps the bytes of unknown origin from going negative.
  auto needed = answer.counts.older_bytes;
  if (!replayed.table().has_addresses) {
    for (auto const level : answer.levels) needed = std::max(needed, -level);
  }
  auto const stated = replayed.table().has_counter ? answer.counter_start : needed;
  if (stated < needed) problems.add(problem::start_raised);
  replayed.start_bytes = std::max(stated, needed);
}

void count_problems(replayed_pool const& replayed, model::problem_counts& problems) {
  auto const& counts = replayed.answer.counts;
  problems.add(problem::allocated_before_trace, counts.older_frees);
  problems.add(problem::counter_mismatch, counts.counter_mismatches);
  problems.add(problem::free_size_mismatch, counts.size_mismatches);
  problems.add(problem::lost_free, counts.allocs_at_open_address);
  problems.add(problem::stray_free, counts.stray_frees);
  if (!replayed.table().has_addresses) problems.add(problem::no_addresses);
  auto const capacity = replayed.pool->capacity;
  if (capacity && replayed.bytes(replayed.answer.peak.level) > *capacity) {
    problems.add(problem::peak_above_capacity);
  }
}

}  // namespace

std::optional<std::int64_t> replayed_pool::time_ns(engine::position at) const {
  if (answer.order.events == 0) return std::nullopt;
  return trace->clock_ns(table().time[row(std::max<engine::position>(at, 0))]);
}

std::vector<site_row> replayed_pool::breakdown(engine::live_set const& live,
                                               std::size_t top) const {
  auto const add = [](site_row& sum, site_row const& part) {
    sum.bytes += part.bytes;
    sum.blocks = sum.blocks.value_or(0) + part.blocks.value_or(0);
  };
  std::map<std::string, site_row> by_label;
  auto unexplained = bytes(live.after.level);
  for (auto const& total : live.totals) {
    add(by_label[groups.label(total.site)], {{}, row_kind::site, total.bytes, total.blocks});
    unexplained -= total.bytes;
  }
  std::vector<site_row> rows;
  rows.reserve(by_label.size() + 1);
  for (auto const& [label, sum] : by_label)
    rows.push_back({label, sum.kind, sum.bytes, sum.blocks});
  if (unexplained != 0) {
    rows.push_back({std::string{table().has_addresses ? older_label : unknown_label},
                    row_kind::unknown_origin, unexplained, std::nullopt});
  }
  std::ranges::sort(rows, [](site_row const& a, site_row const& b) {
    return std::tie(b.bytes, a.site, a.kind) < std::tie(a.bytes, b.site, b.kind);
  });
  keep_top(rows, top, add);
  return rows;
}

std::vector<replayed_pool> replay_pools(subject const& asked, engine::query const& wanted,
                                        grouping by) {
  std::vector<replayed_pool> pools;
  pools.reserve(asked.pools.size());
  for (auto const* pool : asked.pools) {
    pools.emplace_back(asked.trace, *pool, by);
  }
  for (bool const addressed : {true, false}) {
    std::vector<replayed_pool*> batch;
    std::vector<engine::series_view> views;
    for (auto& each : pools) {
      if (each.table().has_addresses != addressed) continue;
      batch.push_back(&each);
      views.push_back(view_of(each.table(), each.groups.groups()));
    }
    if (batch.empty()) continue;
    auto query = wanted;
    query.levels = query.levels || !addressed;
    auto answers = asked.replay(
        views, {.pairs = addressed ? engine::pairing::replace : engine::pairing::none}, query);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      batch[i]->answer = std::move(answers[i]);
      recover_start(*batch[i], asked.problems);
      count_problems(*batch[i], asked.problems);
    }
  }
  return pools;
}

}  // namespace memprof::analysis
