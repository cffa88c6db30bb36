#include "questions/growth/parts.hpp"
#include "questions/growth/trend.hpp"

namespace memprof::questions {
namespace {

using series_of_steps = std::vector<std::int64_t>;

/// Without a count of blocks to go by, chance makes too many short runs rise.
constexpr std::size_t least_figures_of_bytes = 5;
constexpr std::string_view scattered_label = "other (no one site leaks in every step)";

void add_to(series_of_steps& sum, figures part) {
  for (std::size_t i = 0; i < part.size(); ++i) sum[i] += part[i];
}

series_of_steps negated(series_of_steps values) {
  for (auto& value : values) value = -value;
  return values;
}

series_of_steps column_of(pool_growth const& pool, std::int64_t step_levels::* member) {
  series_of_steps values;
  values.reserve(pool.levels.size());
  for (auto const& level : pool.levels) values.push_back(level.*member);
  return values;
}

/// 0 unless `bytes` keep rising.
std::int64_t rate_of_bytes(figures steps, figures bytes) {
  auto const first = bytes.size() < least_figures_of_bytes ? std::nullopt : rising_from(bytes);
  if (!first || !ends_higher(bytes.subspan(*first))) return 0;
  return std::max<std::int64_t>(0, slope(steps.subspan(*first), bytes.subspan(*first)));
}

/// In bytes; 0 unless blocks keep piling up.
std::int64_t rate_of_blocks(figures steps, holdings const& site) {
  if (site.blocks.empty()) {
    // Only their bytes are known of blocks that are older than each dump.
    return rises_evenly(site.bytes) ? slope(steps, site.bytes) : 0;
  }
  auto const first = rising_from(site.blocks);
  if (!first) return 0;
  return std::max<std::int64_t>(0,
                                slope(steps.subspan(*first), figures{site.bytes}.subspan(*first)));
}

bool mostly_rises(figures values) {
  std::size_t rises = 0;
  for (std::size_t i = 1; i < values.size(); ++i) rises += values[i] > values[i - 1] ? 1U : 0U;
  return 4 * rises >= 3 * values.size();
}

growing_site row_of(holdings_by_site::key_type const& label, holdings const& site,
                    growth_cause cause, std::int64_t rate) {
  bool const is_released = site.is_released_later || site.bytes.back() <= site.bytes.front();
  return {
      label.first,
      label.second,
      is_released ? growth_cause::released : cause,
      rate,
      site.bytes.back() - site.bytes.front(),
      site.blocks.empty() ? std::nullopt : std::optional{site.blocks.back() - site.blocks.front()}};
}

bool is_leak(growing_site const& site) { return site.cause == growth_cause::leak; }

std::int64_t leaked_per_step(std::span<growing_site const> sites) {
  std::int64_t sum = 0;
  for (auto const& site : sites) sum += is_leak(site) ? site.bytes_per_step : 0;
  return sum;
}

/// A queue that is older than the trace fills with known blocks as fast as it loses unknown ones.
void excuse_turnover(std::span<growing_site> sites, std::int64_t shed_per_step) {
  auto const tolerance = shed_per_step / 10;
  bool const covers_all = leaked_per_step(sites) <= shed_per_step + tolerance;
  for (auto& site : sites) {
    if (!is_leak(site)) continue;
    if (!covers_all && std::abs(site.bytes_per_step - shed_per_step) > tolerance) continue;
    site.cause = growth_cause::turnover;
    if (!covers_all) return;
  }
}

std::vector<growing_site> find_growing(figures steps, holdings_by_site const& held) {
  series_of_steps const zeros(steps.size());
  holdings rest{zeros, zeros, zeros};
  std::int64_t shed_per_step = 0;
  bool knows_work = true;
  std::vector<growing_site> sites;
  for (auto const& [label, site] : held) {
    knows_work = knows_work && !site.allocated.empty();
    if (auto const piling = rate_of_blocks(steps, site); piling > 0) {
      sites.push_back(row_of(label, site, growth_cause::leak, piling));
    } else if (auto const swelling = rate_of_bytes(steps, site.bytes); swelling > 0) {
      sites.push_back(row_of(label, site, growth_cause::larger_blocks, swelling));
    } else {
      shed_per_step += rate_of_blocks(steps, {negated(site.bytes), negated(site.blocks), {}});
      add_to(rest.bytes, site.bytes);
      add_to(rest.blocks, site.blocks);
      add_to(rest.allocated, site.allocated);
    }
  }
  // A block that grows while the work does not is a tensor that each step appends to.
  if (knows_work && !ends_higher(figures{rest.allocated}.subspan(1))) {
    for (auto& site : sites) {
      if (site.cause == growth_cause::larger_blocks &&
          rises_evenly(held.at({site.site, site.kind}).bytes)) {
        site.cause = growth_cause::leak;
      }
    }
  }
  excuse_turnover(sites, shed_per_step);
  // Sites warm up at different times, so together they must rise in most steps.
  if (auto const rate = rate_of_bytes(steps, rest.bytes); rate > 0 && mostly_rises(rest.blocks)) {
    sites.push_back(
        row_of({std::string{scattered_label}, row_kind::other}, rest, growth_cause::leak, rate));
  }
  return sites;
}

}  // namespace

void judge_growth(pool_growth& pool, holdings_by_site const& held) {
  auto const steps = column_of(pool, &step_levels::step);
  pool.sites = find_growing(steps, held);
  std::ranges::stable_sort(pool.sites, std::greater{}, [](growing_site const& site) {
    return std::pair{is_leak(site), site.bytes_per_step};
  });
  pool.leaked_bytes_per_step = leaked_per_step(pool.sites);

  // The first step's peak may lack the optimizer's state, or include tuning.
  auto const all_peaks = column_of(pool, &step_levels::peak_bytes);
  auto const peaks = figures{all_peaks}.subspan(1);
  pool.peak_bytes_per_step = rate_of_bytes(figures{steps}.subspan(1), peaks);
  if (peaks.back() - peaks.front() < peaks.front() / 100) pool.peak_bytes_per_step = 0;

  pool.verdict = growth_verdict::steady;
  if (pool.peak_bytes_per_step > 0) pool.verdict = growth_verdict::rising_peak;
  if (pool.leaked_bytes_per_step > 0) pool.verdict = growth_verdict::leak;
  auto const rate = std::max(pool.leaked_bytes_per_step, pool.peak_bytes_per_step);
  if (pool.capacity_bytes && rate > 0) {
    pool.steps_left =
        std::max<std::int64_t>(0, *pool.capacity_bytes - std::ranges::max(peaks)) / rate;
  }
}

std::vector<job_leak> all_leaks(result<pool_growth> const& answer) {
  std::map<std::string_view, job_leak> by_site;
  for (auto const& trace : answer.traces) {
    for (auto const& pool : trace.pools) {
      for (auto const& site : pool.sites) {
        if (!is_leak(site)) continue;
        auto& leak = by_site[site.site];
        if (site.bytes_per_step > leak.site->bytes_per_step) {
          leak = {&trace, &pool, &site, std::move(leak.ranks)};
        }
        if (trace.rank) leak.ranks.push_back(*trace.rank);
      }
    }
  }
  std::vector<job_leak> leaks;
  for (auto& [label, leak] : by_site) {
    sort_unique(leak.ranks);
    leaks.push_back(std::move(leak));
  }
  std::ranges::stable_sort(leaks, std::greater{},
                           [](job_leak const& leak) { return leak.site->bytes_per_step; });
  return leaks;
}

}  // namespace memprof::questions
