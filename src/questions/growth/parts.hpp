#pragma once

#include "questions/common.hpp"
#include "replay/steps/steps.hpp"

namespace memprof::questions {

/// A pool at the end of its trace, to compare with other dumps of the same process.
struct final_state {
  std::vector<site_row> sites;
  std::int64_t end_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::optional<std::int64_t> step;
};

/// One of each for each pool.
struct trace_growth {
  std::vector<pool_growth> pools;
  std::vector<final_state> ends;
  std::vector<std::vector<step_start>> starts;
};

/// What `add_growth` needs of a replay.
engine::query growth_query(engine::time_range window);

void add_growth(trace_growth& found, selected_trace const& selected, replayed_pool const& replayed);

/// Compares the dumps of each process. `ends` has the final states of each of the answer's traces.
void compare_dumps(result<pool_growth>& answer, std::span<std::vector<final_state> const> ends);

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
  trace_info const* trace = &blank<trace_info>;  ///< Where it leaks fastest, as are the next two.
  pool_growth const* pool = &blank<pool_growth>;
  growing_site const* site = &blank<growing_site>;
  std::vector<std::int64_t> ranks{};  ///< Sorted.
};

/// Largest first.
std::vector<job_leak> all_leaks(result<pool_growth> const& answer);

/// By alarm; then those on a GPU, the judged, the soonest to run out, the fastest growing, the
/// largest.
std::vector<located<pool_growth>> most_alarming_first(result<pool_growth> const& answer);

/// `step`, or `dump`.
std::string_view unit_of(pool_growth const& pool);

/// `4.00 MiB a step`
std::string format_rate(pool_growth const& pool, std::int64_t bytes);

}  // namespace memprof::questions
