#pragma once

#include <span>
#include <string>
#include <vector>

#include "memprof/options.hpp"
#include "memprof/results.hpp"

// How the traces of a job relate to each other, by what their results say.

namespace memprof::analysis {

/// A number from here up is taken for something else, such as a date.
inline constexpr std::int64_t rank_limit = std::int64_t{1} << 22;

/// For the functions below, which take the traces of any kind of result.
template <typename Info>
std::vector<Info*> pointers_to(auto&& traces) {
  std::vector<Info*> pointers;
  pointers.reserve(traces.size());
  for (auto& trace : traces) pointers.push_back(&trace);
  return pointers;
}

/// Sets `dump` and `is_latest`. Dumps are ordered by their last events if all have a wall clock,
/// else by their paths, with numbers compared as numbers.
void order_dumps(std::span<trace_info* const> traces);

/// The ranks without a trace, up to the world size or the highest rank. One rank alone is not taken
/// for a job, unless the user gave `world_size`.
std::vector<std::int64_t> missing_ranks(std::span<trace_info const* const> traces,
                                        std::optional<std::int64_t> world_size);

/// Those of the ranks that were `asked` for which are not `present`, in order.
std::vector<std::int64_t> absent_ranks(std::span<number_range const> asked,
                                       std::span<std::int64_t const> present);

/// By its name, as in `GPU_0_bfc` or `cuda:0`, but not `gpu_host_bfc`, which is host memory.
bool is_gpu_pool(std::string const& name);

/// A trace, with the pool that stands for it: one that ran out, else the highest on a GPU, else
/// the highest.
struct standing {
  trace_result<pool_summary> const* trace = nullptr;
  pool_summary const* pool = nullptr;

  /// Capacity, less the most that was reserved or live.
  std::optional<std::int64_t> headroom() const;
};

/// `pool` is null if the trace has none.
standing standing_of(trace_result<pool_summary> const& trace);

/// The latest trace of each rank, and each trace without one: those that ran out, then by peak.
std::vector<standing> worst_first(result<pool_summary> const& answer);

/// Traces in one format. Formats count bytes in different ways, so only these compare.
struct peer_group {
  std::string format;
  std::vector<standing> worst_first;
  std::int64_t least_peak = 0;
  std::int64_t median_peak = 0;
  std::int64_t highest_peak = 0;
};

/// The group with the worst trace comes first.
std::vector<peer_group> group_by_format(result<pool_summary> const& answer);

}  // namespace memprof::analysis
