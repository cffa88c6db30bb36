#pragma once

#include <map>
#include <string>
#include <vector>

#include "memprof/growth.hpp"
#include "render/located.hpp"

namespace memprof::questions {

/// The most steps, or dumps, that are compared. Longer runs are sampled evenly.
inline constexpr std::size_t most_samples = 256;

/// What one site holds at the end of each sampled step, give or take a constant.
struct holdings {
  std::vector<std::int64_t> bytes;
  std::vector<std::int64_t> blocks;     ///< Empty if unknown.
  std::vector<std::int64_t> allocated;  ///< During that step; empty if unknown.
  bool is_released_later = false;
};

using holdings_by_site = std::map<std::pair<std::string, row_kind>, holdings>;

/// Gives `pool`, whose levels and capacity are set, its sites, its rates and its verdict.
void judge_growth(pool_growth& pool, holdings_by_site const& held);

/// A site that leaks in one pool of a job or more.
struct job_leak {
  trace_info const* trace =
      &render::blank<trace_info>;  ///< Where it leaks fastest, as are the next two.
  pool_growth const* pool = &render::blank<pool_growth>;
  growing_site const* site = &render::blank<growing_site>;
  std::vector<std::int64_t> ranks{};  ///< Sorted.
};

/// Largest first.
std::vector<job_leak> all_leaks(result<pool_growth> const& answer);

}  // namespace memprof::questions
