#include "questions/compare/caveats.hpp"
#include "questions/compare/diff/changes.hpp"
#include "render/text/purposes.hpp"

namespace memprof {

using namespace questions;

namespace {

/// `rose by 1.00 MiB (2.5%), from 40.00 MiB to 41.00 MiB`
std::string movement(std::int64_t before, std::int64_t after) {
  if (before == after) return "stayed at " + format_bytes(after);
  auto const amount = std::abs(after - before);
  return fmt::format("{} by {}{}, from {} to {}", after > before ? "rose" : "fell",
                     format_bytes(amount),
                     before > 0 ? fmt::format(" ({})", format_share(amount, before)) : "",
                     format_bytes(before), format_bytes(after));
}

/// Sentences, each after a space.
std::string describe_purposes(pool_change const& pool, bool rows_are_categories) {
  std::string text;
  auto const most = std::ranges::find_if(pool.categories, [&](category_change const& each) {
    return (each.delta_bytes() > 0) == (pool.peak_delta_bytes() > 0);
  });
  if (!rows_are_categories && most != pool.categories.end() && most->what != category::unknown &&
      pool.peak_delta_bytes() != 0) {
    text = fmt::format(" By category, the most is {} ({}).", noun_of(most->what),
                       format_change(most->delta_bytes()));
  }
  if (pool.old_phase != pool.new_phase &&
      std::max(pool.old_phase, pool.new_phase) != phase::unknown) {
    text += fmt::format(" The peak was {}, and is now {}.", in_phase(pool.old_phase),
                        in_phase(pool.new_phase));
  }
  return text;
}

std::string describe_change(diff_result const& answer, pool_namer const& name) {
  auto const& pools = answer.pools;
  auto const& top = pools.front();
  auto const gaps = reservation(answer.caveats);
  if (std::ranges::all_of(pools, [](pool_change const& pool) { return pool.sites.empty(); })) {
    return fmt::format("Nothing changed: each site holds the same at {}{}.",
                       pools.size() == 1 ? "the peak of " + format_bytes(top.new_peak_bytes)
                                         : fmt::format("all {} peaks", pools.size()),
                       gaps);
  }
  auto const rose = std::ranges::count_if(pools, [](auto& p) { return p.peak_delta_bytes() > 0; });
  auto const fell = std::ranges::count_if(pools, [](auto& p) { return p.peak_delta_bytes() < 0; });
  auto const lead =
      pools.size() > 2 && rose + fell > 1
          ? fmt::format("Of {} peaks, {} rose and {} fell; that", pools.size(), rose, fell)
          : "The peak";
  auto subject = name(top.origin());
  if (top.old_pool && top.new_pool && top.old_pool->name != top.new_pool->name &&
      pools.size() == 1) {
    subject += ", against " + top.old_pool->name + ",";
  }
  return fmt::format("{} of {} {}{}.{}{}", lead, subject,
                     movement(top.old_peak_bytes, top.new_peak_bytes), gaps,
                     describe_purposes(top, is_by(answer.new_input, "category")),
                     main_cause(top.sites, top.peak_delta_bytes()));
}

}  // namespace

conclusions conclude(diff_result const& answer) {
  auto const advice = remedies_for(answer.caveats);
  if (answer.pools.empty())
    return {{{"cannot_tell", "Nothing to compare: no trace with memory events has a counterpart."}},
            advice};
  auto const& top = answer.pools.front();
  auto const delta = top.peak_delta_bytes();
  std::string_view kind = delta > 0 ? "peak_rose" : "peak_fell";
  if (delta == 0) kind = "same_peak";
  auto const* const cause = main_change(top.sites, delta);
  return {{{kind,
            describe_change(answer, namer_of(answer)),
            top.origin(),
            {{"old_peak_bytes", top.old_peak_bytes}, {"new_peak_bytes", top.new_peak_bytes}},
            cause ? cause->site : ""}},
          advice};
}

}  // namespace memprof
