#include "job/ranks.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace memprof::jobs {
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

}  // namespace memprof::jobs
