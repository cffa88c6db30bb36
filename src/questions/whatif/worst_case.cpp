#include "questions/whatif/comparison.hpp"

namespace memprof::questions::whatif {
namespace {

void worsen(setting_outcome& worst, setting_outcome const& other) {
  if (other.fits && (!worst.fits || *worst.fits)) worst.fits = other.fits;
  if (other.setting != worst.setting) worst.setting = "mixed";
  worst.is_recorded = worst.is_recorded && other.is_recorded;
  worst.model = std::max(worst.model, other.model);
  worst.start = std::max(worst.start, other.start);
  worst.peak_reserved_bytes = std::max(worst.peak_reserved_bytes, other.peak_reserved_bytes);
  worst.peak_allocated_bytes = std::max(worst.peak_allocated_bytes, other.peak_allocated_bytes);
  worst.unlimited_reserved_bytes =
      std::max(worst.unlimited_reserved_bytes, other.unlimited_reserved_bytes);
  worst.retries = std::max(worst.retries, other.retries);
  worst.failure.reset();  // Its time means nothing outside its own trace.
}

void add_figures(pool_whatif& job, pool_whatif const& pool) {
  job.margin_bytes = std::max(job.margin_bytes, pool.margin_bytes);
  job.source = std::max(job.source, pool.source);
  job.allocs += pool.allocs;
  job.addresses_reproduced += pool.addresses_reproduced;
  job.recorded_reserved_bytes = std::max(job.recorded_reserved_bytes, pool.recorded_reserved_bytes);
  job.replayed_reserved_bytes = std::max(job.replayed_reserved_bytes, pool.replayed_reserved_bytes);
  job.ooms += pool.ooms;

  for (auto const& caveat : pool.caveats) {
    if (std::ranges::count(job.caveats, caveat) == 0) job.caveats.push_back(caveat);
  }
}

pool_whatif worst_case(std::span<pool_whatif const* const> pools) {
  auto const& neediest = *std::ranges::max(
      pools, {}, [](pool_whatif const* pool) { return badness(pool->settings.front()); });
  // Limits that come from failures differ, and only some pools have one.
  auto const& tightest = *std::ranges::max(pools, {}, [](pool_whatif const* pool) {
    return pool->needed_bytes - pool->limit_bytes.value_or(unlimited);
  });
  pool_whatif job;
  job.source = neediest.source;
  job.needed_bytes = tightest.needed_bytes;
  job.limit_bytes = tightest.limit_bytes;
  job.limit_from = tightest.limit_from;
  for (auto const* pool : pools) {
    add_figures(job, *pool);
    job.baseline = std::max(job.baseline, pool->baseline);
  }
  // Adds the worst of what `outcome_in` finds in each pool, unless some pool lacks it.
  auto const add_worst = [&](auto outcome_in) {
    auto worst = *outcome_in(neediest);
    for (auto const* pool : pools) {
      auto const outcome = outcome_in(*pool);
      if (outcome == pool->settings.end()) return;
      worsen(worst, *outcome);
    }
    job.settings.push_back(worst);
  };
  auto const baseline_in = [](pool_whatif const& pool) {
    return pool.settings.begin() + static_cast<std::ptrdiff_t>(pool.baseline);
  };
  add_worst([](pool_whatif const& pool) { return pool.settings.begin(); });
  if (job.baseline > 0) {
    job.settings.front().start = replay_start::recorded;
    add_worst(baseline_in);
  }
  for (auto const& rival : std::span{neediest.settings}.subspan(neediest.baseline)) {
    if (rival.setting == job.settings.front().setting) continue;
    add_worst([&](pool_whatif const& pool) {
      return std::ranges::find(baseline_in(pool), pool.settings.end(), rival.setting,
                               &setting_outcome::setting);
    });
  }
  choose_best(job);
  return job;
}

}  // namespace

pool_whatif whole_job(result<pool_whatif> const& answer) {
  std::vector<pool_whatif const*> pools;
  for (auto const each : all_pools(answer)) pools.push_back(each.pool);
  return pools.size() == 1 ? *pools.front() : worst_case(pools);
}

}  // namespace memprof::questions::whatif
