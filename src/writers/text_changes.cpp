#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analysis/job_shape.hpp"
#include "writers/comparison.hpp"
#include "writers/text_caveats.hpp"
#include "writers/text_common.hpp"

// The text of `diff` and `check`.

namespace memprof::writers {
namespace {

constexpr std::size_t shown_pools = 8;

void print_pools(std::ostream& out, text_table& table, std::size_t pools) {
  table.drop_blank_columns();
  out << '\n';
  table.print(out);
  if (pools > shown_pools) {
    out << fmt::format("  and {} more; --format csv lists all\n", pools - shown_pools);
  }
}

void print_changes(std::ostream& out, std::span<site_change const> changes) {
  text_table table{{"change", "old", "new", "<site"}};
  for (auto const& row : changes) {
    table.add({format_change(row.delta_bytes()),
               row.old_bytes > 0 ? format_bytes(row.old_bytes) : "-",
               row.new_bytes > 0 ? format_bytes(row.new_bytes) : "-", row.site});
  }
  table.print(out);
}

void print_selections(std::ostream& out, job_info const& before, job_info const& after) {
  if (before.selection != after.selection) {
    out << for_terminal(fmt::format("From '{}' to '{}'", before.selection, after.selection))
        << '\n';
  } else if (!after.selection.empty()) {
    out << "With " << for_terminal(after.selection) << '\n';
  }
}

/// `rose by 1.00 MiB (2.5%), from 40.00 MiB to 41.00 MiB`
std::string movement(std::int64_t before, std::int64_t after) {
  if (before == after) return "stayed at " + format_bytes(after);
  auto const amount = std::abs(after - before);
  return fmt::format("{} by {}{}, from {} to {}", after > before ? "rose" : "fell",
                     format_bytes(amount),
                     before > 0 ? fmt::format(" ({})", format_share(amount, before)) : "",
                     format_bytes(before), format_bytes(after));
}

/// The site that moved most in the direction of the peak.
std::string main_cause(std::span<site_change const> changes, std::int64_t delta) {
  auto const cause = std::ranges::find_if(changes, [delta](site_change const& row) {
    return row.kind != row_kind::other && (delta == 0 || (row.delta_bytes() > 0) == (delta > 0));
  });
  if (cause == changes.end()) return {};
  std::string_view lead = delta > 0 ? "The largest rise is at" : "The largest fall is at";
  if (delta == 0) lead = "Bytes moved between sites, most of all at";
  return fmt::format(" {} {} ({}).", lead, cause->site, format_change(cause->delta_bytes()));
}

std::string diff_conclusion(diff_result const& answer, pool_namer const& name) {
  auto const& pools = answer.pools;
  if (pools.empty()) return "Nothing to compare: no trace with memory events has a counterpart.";
  auto const& top = pools.front();
  std::string const gaps =
      std::ranges::any_of(answer.caveats, &caveat::is_gap) ? ", but the input has gaps" : "";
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
  return fmt::format("{} of {} {}{}.{}", lead, subject,
                     movement(top.old_peak_bytes, top.new_peak_bytes), gaps,
                     main_cause(top.sites, top.peak_delta_bytes()));
}

/// Sizes that would round to the same text are given exactly.
std::string against_limit(checked_pool const& pool) {
  auto const exact = [](std::int64_t bytes) { return format_count(bytes) + " B"; };
  auto const [peak, limit] = std::pair{pool.peak_bytes, pool.limit_bytes};
  auto const baseline =
      pool.baseline_bytes ? fmt::format(" (baseline {})", format_bytes(*pool.baseline_bytes)) : "";
  if (peak == limit) return fmt::format("peaks at its limit of {}{}", format_bytes(peak), baseline);
  bool const look_alike = format_bytes(peak) == format_bytes(limit);
  return fmt::format("peaks at {}, {} {} the limit of {}{}",
                     look_alike ? exact(peak) : format_bytes(peak),
                     format_bytes(std::abs(limit - peak)), pool.passed() ? "under" : "over",
                     look_alike ? exact(limit) : format_bytes(limit), baseline);
}

std::string check_conclusion(check_result const& answer, pool_namer const& name) {
  auto const& pools = answer.pools;
  if (answer.verdict == check_verdict::inconclusive) {
    auto text = pools.empty() ? std::string{"INCONCLUSIVE: there is nothing to check."}
                              : "INCONCLUSIVE: what could be checked is within its limit, but the "
                                "input has gaps.";
    if (answer.caveats.empty()) return text;
    return fmt::format("{} {}.", text, caveat_text(answer.caveats.front(), "baseline", ""));
  }
  auto const& top = pools.front();
  auto const subject = fmt::format("{} {}", name(top), against_limit(top));
  if (answer.verdict == check_verdict::passed) {
    auto const ran_out = std::ranges::any_of(answer.caveats, [](caveat const& doubt) {
      return doubt.kind == caveat_kind::ran_out && !doubt.is_of_old;
    });
    return fmt::format(
        "PASSED: {}{}.{}",
        pools.size() == 1
            ? ""
            : fmt::format("all {} peaks are within their limits. At the closest, ", pools.size()),
        subject, ran_out ? " But an allocation failed in this run." : "");
  }
  auto const over = std::ranges::count(pools, false, &checked_pool::passed);
  auto const cause = top.changes.empty()
                         ? fmt::format(" The largest holder is {} ({}).", top.at_peak.front().site,
                                       format_bytes(top.at_peak.front().bytes))
                         : main_cause(top.changes, 1);
  return fmt::format(
      "FAILED: {}{}.{}",
      over == 1 ? ""
                : fmt::format("{} of {} peaks are too high; at the worst, ", over, pools.size()),
      subject, cause);
}

}  // namespace

pool_namer namer_of(diff_result const& answer) {
  std::vector<pool_origin const*> origins;
  origins.reserve(answer.pools.size());
  for (auto const& pool : answer.pools) origins.push_back(&pool.origin());
  return pool_namer{origins};
}

std::string headline(diff_result const& answer) {
  return diff_conclusion(answer, namer_of(answer));
}

void write_text(std::ostream& out, diff_result const& answer) {
  auto const name = namer_of(answer);
  out << for_terminal(diff_conclusion(answer, name)) << '\n';
  print_selections(out, answer.old_input, answer.new_input);
  auto const changed =
      std::ranges::find_if(answer.pools, [](auto const& pool) { return !pool.sites.empty(); });
  if (answer.pools.size() > 1 && changed != answer.pools.end()) {
    text_table table{{"<pool", "old peak", "new peak", "change", "", "reserved"}};
    std::size_t listed = 0;
    for (auto const& pool : answer.pools) {
      if (pool.sites.empty() || ++listed > shown_pools) continue;
      table.add({name(pool.origin()), pool.old_pool ? format_bytes(pool.old_peak_bytes) : "absent",
                 pool.new_pool ? format_bytes(pool.new_peak_bytes) : "absent",
                 format_change(pool.peak_delta_bytes()),
                 format_change(pool.peak_delta_bytes(), pool.old_peak_bytes),
                 pool.reserved_delta_bytes ? format_change(*pool.reserved_delta_bytes) : "-"});
    }
    print_pools(out, table, listed);
    if (auto const same = answer.pools.size() - listed; same > 0) {
      out << fmt::format("  and {} without any change\n",
                         format_count(static_cast<std::int64_t>(same), "pool"));
    }
  }
  if (changed != answer.pools.end()) {
    out << '\n';
    if (answer.pools.size() > 1) {
      out << "At the peak of " << for_terminal(name(changed->origin())) << ":\n";
    }
    print_changes(out, changed->sites);
  }
  print_caveats(out, answer.caveats, "old", "new");
}

void write_text(std::ostream& out, check_result const& answer) {
  pool_namer const name{analysis::pointers_to<pool_origin const>(answer.pools)};
  out << for_terminal(check_conclusion(answer, name)) << '\n';
  print_selections(out, answer.baseline.value_or(answer.input), answer.input);
  if (answer.verdict == check_verdict::failed) {
    auto const over = std::ranges::count(answer.pools, false, &checked_pool::passed);
    text_table table{{"<pool", "peak", "limit", "over by", "baseline"}};
    for (auto const& pool : answer.pools | std::views::take(shown_pools)) {
      if (pool.passed()) break;
      table.add({name(pool), format_bytes(pool.peak_bytes), format_bytes(pool.limit_bytes),
                 format_bytes(pool.peak_bytes - pool.limit_bytes),
                 pool.baseline_bytes ? format_bytes(*pool.baseline_bytes) : "-"});
    }
    if (over > 1) print_pools(out, table, static_cast<std::size_t>(over));
    auto const& worst = answer.pools.front();
    out << "\nAt the peak of " << for_terminal(name(worst)) << ":\n";
    worst.changes.empty() ? print_breakdown(out, worst.at_peak, worst.peak_bytes)
                          : print_changes(out, worst.changes);
  }
  // The conclusion has already given the first gap.
  std::span caveats{answer.caveats};
  bool const has_told_one = answer.verdict == check_verdict::inconclusive && !caveats.empty();
  print_caveats(out, caveats.subspan(has_told_one ? 1 : 0), "baseline");
}

}  // namespace memprof::writers
