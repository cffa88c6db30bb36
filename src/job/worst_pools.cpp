#include "job/worst_pools.hpp"

#include <tuple>

namespace memprof::jobs {

std::optional<std::int64_t> headroom_of(located_summary found) {
  auto const* const pool = found.pool;
  if (!pool->capacity_bytes) return std::nullopt;
  return *pool->capacity_bytes - std::max(pool->peak_bytes, pool->peak_reserved_bytes.value_or(0));
}

located_summary main_pool_of(trace_result<pool_summary> const& trace) {
  auto const main = std::ranges::max_element(trace.pools, {}, [](pool_summary const& pool) {
    return std::tuple{pool.ooms > 0, pool.kind.is_gpu(), pool.peak_bytes};
  });
  return {&trace, main == trace.pools.end() ? nullptr : &*main};
}

std::vector<located_summary> worst_first(result<pool_summary> const& answer) {
  std::vector<located_summary> all;
  for (auto const& trace : answer.traces) {
    if (trace.is_latest && !trace.pools.empty()) all.push_back(main_pool_of(trace));
  }
  std::ranges::stable_sort(all, {}, [](located_summary each) {
    return std::tuple{each.pool->ooms == 0, -each.pool->peak_bytes,
                      each.trace->rank.value_or(rank_limit)};
  });
  return all;
}

std::vector<peer_group> group_by_format(result<pool_summary> const& answer) {
  std::vector<peer_group> groups;
  for (auto const each : worst_first(answer)) {
    auto group = std::ranges::find(groups, each.trace->format, &peer_group::format);
    if (group == groups.end()) group = groups.insert(group, {each.trace->format, {}});
    group->worst_first.push_back(each);
  }
  for (auto& group : groups) {
    std::vector<std::int64_t> peaks;
    peaks.reserve(group.worst_first.size());
    for (auto const each : group.worst_first) peaks.push_back(each.pool->peak_bytes);
    std::ranges::sort(peaks);
    group.least_peak = peaks.front();
    group.median_peak = peaks[(peaks.size() - 1) / 2];
    group.highest_peak = peaks.back();
  }
  return groups;
}

}  // namespace memprof::jobs
