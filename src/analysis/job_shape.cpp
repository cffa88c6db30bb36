#include "analysis/job_shape.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <tuple>

#include "model/host_pools.hpp"

namespace memprof::analysis {
namespace {

bool has_wall_clock(trace_info const* trace) {
  constexpr std::int64_t year_2001_ns = 1'000'000'000'000'000'000;
  return trace->has_clock && trace->end_ns > year_2001_ns;
}

bool has_earlier_path(trace_info const* a, trace_info const* b) {
  return strverscmp(a->path.c_str(), b->path.c_str()) < 0;
}

}  // namespace

void order_dumps(std::span<trace_info* const> traces) {
  std::map<std::pair<std::int64_t, std::string_view>, std::vector<trace_info*>> all_series;
  for (auto* trace : traces) {
    trace->dump = 0;
    trace->is_latest = true;
    if (trace->rank && trace->status != trace_status::failed) {
      all_series[{*trace->rank, trace->format}].push_back(trace);
    }
  }
  for (auto& [key, series] : all_series) {
    std::ranges::sort(series, has_earlier_path);
    if (std::ranges::all_of(series, has_wall_clock)) {
      std::ranges::stable_sort(series, {}, &trace_info::end_ns);
    }
    for (std::int64_t place = 0; auto* trace : series) {
      trace->dump = place++;
      trace->is_latest = trace == series.back();
    }
  }
}

std::vector<std::int64_t> missing_ranks(std::span<trace_info const* const> traces,
                                        std::optional<std::int64_t> world_size) {
  std::set<std::int64_t> present;
  std::int64_t stated = 0;
  for (auto const* trace : traces) {
    if (!trace->rank) continue;
    present.insert(*trace->rank);
    stated = std::max({stated, *trace->rank + 1, trace->world_size.value_or(0)});
  }
  std::vector<std::int64_t> missing;
  if (!world_size && present.size() < 2) return missing;
  for (std::int64_t rank = 0; rank < std::min(world_size.value_or(stated), rank_limit); ++rank) {
    if (!present.contains(rank)) missing.push_back(rank);
  }
  return missing;
}

std::vector<std::int64_t> absent_ranks(std::span<number_range const> asked,
                                       std::span<std::int64_t const> present) {
  std::set const held(present.begin(), present.end());
  std::vector ranges(asked.begin(), asked.end());
  std::ranges::sort(ranges, {}, &number_range::first);
  std::vector<std::int64_t> absent;
  for (std::int64_t rank = 0; auto const [first, last] : ranges) {
    for (rank = std::max(rank, first); rank <= std::min(last, rank_limit - 1); ++rank) {
      if (!held.contains(rank)) absent.push_back(rank);
    }
  }
  return absent;
}

bool is_gpu_pool(std::string const& name) {
  auto const has = [&](char const* glob) { return fnmatch(glob, name.c_str(), FNM_CASEFOLD) == 0; };
  return (has("*gpu*") || has("*cuda*") || has("hip:*") || has("xpu:*")) &&
         !model::is_host_pool(name);
}

std::optional<std::int64_t> standing::headroom() const {
  if (!pool->capacity_bytes) return std::nullopt;
  return *pool->capacity_bytes - std::max(pool->peak_bytes, pool->peak_reserved_bytes.value_or(0));
}

standing standing_of(trace_result<pool_summary> const& trace) {
  auto const main = std::ranges::max_element(trace.pools, {}, [](pool_summary const& pool) {
    return std::tuple{pool.ooms > 0, is_gpu_pool(pool.name), pool.peak_bytes};
  });
  return {&trace, main == trace.pools.end() ? nullptr : &*main};
}

std::vector<standing> worst_first(result<pool_summary> const& answer) {
  std::vector<standing> all;
  for (auto const& trace : answer.traces) {
    if (trace.is_latest && !trace.pools.empty()) all.push_back(standing_of(trace));
  }
  std::ranges::stable_sort(all, {}, [](standing each) {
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

}  // namespace memprof::analysis
