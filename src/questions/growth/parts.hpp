#pragma once

#include "model/torch_names.hpp"
#include "questions/common.hpp"
#include "replay/steps/steps.hpp"

namespace memprof::questions {

/// A pool at the end of its trace, to compare with other dumps of the same process.
struct final_state {
  std::vector<site_row> sites;
  std::int64_t end_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> reserved_bytes{};
  std::map<std::string, std::string> freed_by{};  ///< For the sites that allocate most.
  std::map<std::string, category> purposes{};

  void name_purposes(pool_growth& pool) const {
    for (auto& site : pool.sites) {
      if (auto const known = purposes.find(site.site); known != purposes.end())
        site.purpose = known->second;
    }
  }
};

/// One of each for each pool.
struct trace_growth {
  std::vector<pool_growth> pools;
  std::vector<final_state> ends;
  std::vector<std::vector<step_start>> starts;
  std::vector<step_source> sources;  ///< Of `starts`.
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
  /// Those of `blocks` that the step made and the next one frees, such as gradients.
  std::vector<std::int64_t> passing_blocks{};
  std::int64_t most_blocks_at_first = 0;  ///< At any time up to the first end.
  std::int64_t streams = 0;               ///< On which it holds blocks at last.
  std::string freed_by{};
};

using holdings_by_site = std::map<std::pair<std::string, row_kind>, holdings>;

/// What each site holds at the end of each step. `replayed` needs its partners.
holdings_by_site holdings_after(replayed_pool const& replayed,
                                std::span<engine::position const> ends);

/// What a site's figures are judged against.
struct run_facts {
  std::span<std::int64_t const> steps;
  std::int64_t peak = 0;
  bool ran_out = false;

  /// Whether so many bytes matter beside the peak.
  bool is_large(std::int64_t bytes) const { return bytes > peak / 20; }
};

/// The sites that hold more and more, or did for a while.
std::vector<growing_site> find_growing(run_facts run, holdings_by_site const& held);

/// Gives `pool`, whose levels, capacity and `ran_out` are set, its sites, its rates and its
/// verdict. In a generation, the cache of keys and values grows by design.
void judge_growth(pool_growth& pool, holdings_by_site const& held, bool is_generation = false);

inline bool is_of_an_optimizer(std::string_view site) {
  return site.find(model::optimizer_step_prefix) != std::string_view::npos ||
         site.find("torch/optim/") != std::string_view::npos;
}

inline bool is_leak(growing_site const& site) { return site.cause == growth_cause::leak; }

std::int64_t leaked_per_step(std::span<growing_site const> sites);

/// What the sites with this cause have gained together.
std::int64_t gained_by(pool_growth const& pool, growth_cause cause);

/// Where a leaking site has never freed a block, tells what frees its blocks on other ranks.
void borrow_freeing_sites(result<pool_growth>& answer,
                          std::span<std::vector<final_state> const> ends);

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

/// `step`, `dump`, or `span` of time.
std::string_view unit_of(pool_growth const& pool);

/// A rate for each step as one for each second, if the steps are spans of time.
std::optional<std::int64_t> per_second(pool_growth const& pool, std::int64_t bytes);

/// `4.00 MiB a step`, or `a second`.
std::string format_rate(pool_growth const& pool, std::int64_t bytes);

}  // namespace memprof::questions
