#pragma once

#include "render/located.hpp"

// Which pools of a job matter most.

namespace memprof::jobs {

using located_summary = render::located<pool_summary>;

/// Capacity, less the most that was reserved or live.
std::optional<std::int64_t> headroom_of(located_summary found);

/// The pool that stands for a trace: one that ran out, else the highest on a GPU, else the highest.
/// It is null if the trace has none.
located_summary main_pool_of(trace_result<pool_summary> const& trace);

/// The latest trace of each rank, and each trace without one: those that ran out, then by peak.
std::vector<located_summary> worst_first(result<pool_summary> const& answer);

/// Traces in one format. Formats count bytes in different ways, so only these compare.
struct peer_group {
  std::string format;
  std::vector<located_summary> worst_first;
  std::int64_t least_peak = 0;
  std::int64_t median_peak = 0;
  std::int64_t highest_peak = 0;
};

/// The group with the worst trace comes first.
std::vector<peer_group> group_by_format(result<pool_summary> const& answer);

}  // namespace memprof::jobs
