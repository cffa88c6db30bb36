#include "replay/sites/live_stacks.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

void add(stack_row& sum, stack_row const& part) {
  sum.summed_stacks += part.summed_stacks;
  sum.bytes += part.bytes;
  sum.blocks = sum.blocks.value_or(0) + part.blocks.value_or(0);
}

}  // namespace

std::vector<stack_row> rows_of(replayed_pool const& replayed, engine::live_set const& live,
                               std::size_t top, view_names& names) {
  auto const stacks = stacks_of(replayed, live);
  std::vector<stack_row> rows;
  std::map<std::string_view, stack_row> rest;
  for (auto const& [held, frames] : stacks) {
    stack_row row{
        .kind = held.kind, .summed_stacks = 1, .bytes = held.bytes, .blocks = held.blocks};
    if (rows.size() >= top && held.kind == row_kind::site) {
      add(rest[held.site], row);
      continue;
    }
    row.summed_stacks = 0;
    row.site = names.strings.intern(held.site);
    row.stack = names.copy_stack(frames, *replayed.namer);
    rows.push_back(row);
  }

  // A site that has a row must keep all its bytes, or its total would be wrong.
  std::vector<std::pair<std::string_view, stack_row>> sums{rest.begin(), rest.end()};
  std::ranges::stable_sort(sums, std::greater{},
                           [](auto const& each) { return each.second.bytes; });
  std::set<std::string_view> listed;
  for (auto const& row : rows) listed.insert(names.strings[row.site]);
  stack_row other{.site = names.strings.intern("other sites"), .kind = row_kind::other};
  for (std::size_t place = 0; auto& [site, sum] : sums) {
    if (place++ < top || listed.contains(site)) {
      sum.site = names.strings.intern(site);
      rows.push_back(sum);
    } else {
      add(other, sum);
    }
  }
  if (other.summed_stacks > 0) rows.push_back(other);
  return rows;
}

}  // namespace memprof::page
