#include "questions/compare/text.hpp"

namespace memprof::questions {

void print_pools(std::ostream& out, text_table& table, std::size_t pools) {
  table.print_filled(out);
  print_rest(out, pools, shown_pools, "--format csv lists all");
}

void print_changes(std::ostream& out, std::span<site_change const> changes) {
  text_table table{{"change", "old", "new", "<held by"}};
  for (auto const& row : changes) {
    table.add({format_change(row.delta_bytes()),
               row.old_bytes > 0 ? format_bytes(row.old_bytes) : "-",
               row.new_bytes > 0 ? format_bytes(row.new_bytes) : "-", row.site});
  }
  table.print(out);
}

void print_selections(std::ostream& out, job_info const& before, job_info const& after) {
  if (before.selection != after.selection) {
    out << for_terminal(
               fmt::format("From '{}' to '{}'", before.selection.text(), after.selection.text()))
        << '\n';
  } else if (!after.selection.empty()) {
    out << "With " << for_terminal(after.selection.text()) << '\n';
  }
}

site_change const* main_change(std::span<site_change const> changes, std::int64_t delta) {
  auto const cause = std::ranges::find_if(changes, [delta](site_change const& row) {
    return row.kind != row_kind::other && (delta == 0 || (row.delta_bytes() > 0) == (delta > 0));
  });
  return cause == changes.end() ? nullptr : &*cause;
}

std::string main_cause(std::span<site_change const> changes, std::int64_t delta) {
  auto const* const cause = main_change(changes, delta);
  if (!cause) return {};
  std::string_view lead = delta > 0 ? "The largest rise is at" : "The largest fall is at";
  if (delta == 0) lead = "Bytes moved between sites, most of all at";
  return fmt::format(" {} {} ({}).", lead, cause->site, format_change(cause->delta_bytes()));
}

}  // namespace memprof::questions
