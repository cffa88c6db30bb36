#include "questions/answers.hpp"
#include "questions/compare/diff/changes.hpp"
#include "questions/compare/diff/fields.hpp"

namespace memprof::questions {

namespace {

void print_category_changes(std::ostream& out, job_info const& asked,
                            std::span<category_change const> changes) {
  if (changes.empty() || is_by(asked, "category")) return;
  text_table table{{"change", "old", "new", "<category"}};
  for (auto const& row : changes) {
    table.add({format_change(row.delta_bytes()), format_bytes(row.old_bytes),
               format_bytes(row.new_bytes), std::string{name_of(row.what)}});
  }
  table.print_filled(out);
}

}  // namespace

pool_namer namer_of(diff_result const& answer) {
  std::vector<pool_origin const*> origins;
  origins.reserve(answer.pools.size());
  for (auto const& pool : answer.pools) origins.push_back(&pool.origin());
  return pool_namer{origins};
}

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

void write(std::ostream& out, diff_result const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  auto const name = namer_of(answer);
  out << for_terminal(conclude(answer).findings.front().text) << '\n';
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
    print_category_changes(out, answer.new_input, changed->categories);
  }
  print_caveats(out, answer.caveats, "old", "new");
}

}  // namespace memprof
