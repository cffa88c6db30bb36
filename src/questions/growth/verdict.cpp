#include "questions/growth/parts.hpp"
#include "questions/growth/trend.hpp"

#include <fmt/format.h>

#include <tuple>

namespace memprof::questions {
namespace {

std::vector<std::int64_t> column_of(pool_growth const& pool, auto figure_of) {
  std::vector<std::int64_t> values(pool.levels.size());
  std::ranges::transform(pool.levels, values.begin(), figure_of);
  return values;
}

/// 0 unless they outrun the live bytes often, and still do in the later half. The cache of a
/// healthy job grows too, but ever more seldom, as its batches set new records.
std::int64_t rate_of_reserved(figures steps, figures reserved,
                              std::span<step_levels const> levels) {
  // PyTorch empties the cache when the device is full, so the longest climb counts.
  auto climb = reserved.first(0);
  for (auto begin = reserved.begin(); begin != reserved.end();) {
    auto const end = std::is_sorted_until(begin, reserved.end());
    if (end - begin > std::ssize(climb)) climb = {begin, end};
    begin = end;
  }
  auto const late = climb.last((climb.size() + 1) / 2);
  bool const still_rises =
      2 * count_rises(late) >= late.size() && late.back() - late.front() > late.front() / 50;
  bool const is_usual = 5 * count_rises(reserved) >= 2 * reserved.size();
  auto const first = static_cast<std::size_t>(climb.data() - reserved.data());
  auto const& foot = levels[first];
  auto const& top = levels[first + climb.size() - 1];
  auto const live_rise = std::max(top.peak_bytes - foot.peak_bytes, top.end_bytes - foot.end_bytes);
  bool const is_mostly_idle = (climb.back() - climb.front()) / 2 > live_rise;
  return still_rises && is_usual && is_mostly_idle
             ? rate_of_bytes(steps.subspan(first, climb.size()), climb)
             : 0;
}

/// Unfreezing layers adds to the optimizer's state, and so to the peak, but not without end.
bool is_due_to_unfreezing(std::int64_t rise, holdings_by_site const& held) {
  std::int64_t new_state = 0;
  for (auto const& [label, site] : held) {
    if (is_of_an_optimizer(label.first) && !find_jumps(site.bytes).empty())
      new_state += site.bytes.back() - site.bytes[1];
  }
  return new_state > rise / 10;
}

growth_verdict verdict_of(pool_growth const& pool, std::int64_t peak) {
  // Each new stream also gets a cache of its own, so there the streams are the cause of both.
  bool const blames_streams = pool.leaked_bytes_per_step > 0 && pool.sites.front().streams;
  auto const live_rate = std::max(pool.leaked_bytes_per_step, pool.peak_bytes_per_step);
  bool const leaks_much = gained_by(pool, growth_cause::leak) > peak / 20;
  if (pool.reserved_bytes_per_step / 4 > live_rate && !blames_streams && !leaks_much &&
      !pool.ran_out)
    return growth_verdict::rising_reserved;
  auto const piled = gained_by(pool, growth_cause::sawtooth);
  if (pool.ran_out && piled > peak / 20 && piled > gained_by(pool, growth_cause::leak))
    return growth_verdict::sawtooth;
  if (pool.leaked_bytes_per_step > 0) return growth_verdict::leak;
  return pool.peak_bytes_per_step > 0 ? growth_verdict::rising_peak : growth_verdict::steady;
}

/// A leak that began in the last two steps looks like a cache that is still filling.
growing_site const* find_still_rising(pool_growth const& pool, holdings_by_site const& held,
                                      std::int64_t peak) {
  auto const found = std::ranges::find_if(pool.sites, [&](growing_site const& site) {
    if (site.cause != growth_cause::levelled_off) return false;
    auto const& bytes = held.at({site.site, site.kind}).bytes;
    if (bytes.size() < 4) return false;
    auto const last = figures{bytes}.last(3);
    return std::min(last[1] - last[0], last[2] - last[1]) > peak / 20;
  });
  return found == pool.sites.end() ? nullptr : &*found;
}

std::optional<std::int64_t> steps_left_of(pool_growth const& pool, std::int64_t peak) {
  bool const is_reserved = pool.verdict == growth_verdict::rising_reserved;
  auto const rate = is_reserved ? pool.reserved_bytes_per_step
                                : std::max(pool.leaked_bytes_per_step, pool.peak_bytes_per_step);
  if (!pool.capacity_bytes || rate == 0) return std::nullopt;
  auto const used = is_reserved ? pool.levels.back().reserved_bytes.value_or(0) : peak;
  return pool.ran_out ? 0 : std::max<std::int64_t>(0, *pool.capacity_bytes - used) / rate;
}

}  // namespace

std::int64_t gained_by(pool_growth const& pool, growth_cause cause) {
  std::int64_t sum = 0;
  for (auto const& site : pool.sites) sum += site.cause == cause ? site.gained_bytes : 0;
  return sum;
}

void judge_growth(pool_growth& pool, holdings_by_site const& held, bool is_generation) {
  auto const steps = column_of(pool, &step_levels::step);
  // The first step's peak may lack the optimizer's state, or include tuning.
  auto const later_steps = figures{steps}.subspan(1);
  auto const all_peaks = column_of(pool, &step_levels::peak_bytes);
  auto const peaks = figures{all_peaks}.subspan(1);
  auto const peak = std::ranges::max(peaks);

  pool.sites = find_growing({steps, peak, pool.ran_out}, held);
  for (auto& site : pool.sites) {
    if (is_generation && is_leak(site) && site.gained_blocks < std::ssize(steps) / 2)
      site.cause = growth_cause::larger_blocks;
  }
  std::ranges::stable_sort(pool.sites, std::greater{}, [](growing_site const& site) {
    return std::tuple{is_leak(site), site.bytes_per_step, site.gained_bytes};
  });
  pool.leaked_bytes_per_step = leaked_per_step(pool.sites);
  auto const rise = peaks.back() - peaks.front();
  if (!is_generation && rise >= peaks.front() / 100 &&
      (pool.ran_out || !is_due_to_unfreezing(rise, held))) {
    pool.peak_bytes_per_step = rate_of_bytes(later_steps, peaks);
  }
  if (!is_generation && std::ranges::all_of(pool.levels, [](auto const& level) {
        return level.reserved_bytes.has_value();
      })) {
    auto const reserved =
        column_of(pool, [](auto const& level) { return level.reserved_bytes.value_or(0); });
    pool.reserved_bytes_per_step = rate_of_reserved(later_steps, figures{reserved}.subspan(1),
                                                    std::span{pool.levels}.subspan(1));
  }
  pool.verdict = verdict_of(pool, peak);
  pool.steps_left = steps_left_of(pool, peak);
  if (pool.verdict != growth_verdict::steady) return;
  if (auto const* const site = find_still_rising(pool, held, peak)) {
    pool.verdict = growth_verdict::unknown;
    pool.why_unknown = fmt::format(
        "{} kept more in each of the last two {}s, which is too few to tell a leak from a cache",
        site->site, unit_of(pool));
    pool.sites.clear();
  }
}

}  // namespace memprof::questions
