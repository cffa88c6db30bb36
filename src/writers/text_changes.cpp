#include "writers/text_changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "writers/comparison.hpp"
#include "writers/text_caveats.hpp"
#include "writers/text_common.hpp"

// The text of `diff`.

namespace memprof::writers {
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

std::string main_cause(std::span<site_change const> changes, std::int64_t delta) {
  auto const cause = std::ranges::find_if(changes, [delta](site_change const& row) {
    return row.kind != row_kind::other && (delta == 0 || (row.delta_bytes() > 0) == (delta > 0));
  });
  if (cause == changes.end()) return {};
  std::string_view lead = delta > 0 ? "The largest rise is at" : "The largest fall is at";
  if (delta == 0) lead = "Bytes moved between sites, most of all at";
  return fmt::format(" {} {} ({}).", lead, cause->site, format_change(cause->delta_bytes()));
}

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

std::string diff_conclusion(diff_result const& answer, pool_namer const& name) {
  auto const& pools = answer.pools;
  if (pools.empty()) return "Nothing to compare: no trace with memory events has a counterpart.";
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
  return fmt::format("{} of {} {}{}.{}", lead, subject,
                     movement(top.old_peak_bytes, top.new_peak_bytes), gaps,
                     main_cause(top.sites, top.peak_delta_bytes()));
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

}  // namespace memprof::writers
