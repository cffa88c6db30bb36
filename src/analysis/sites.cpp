#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/other_series.hpp"
#include "analysis/questions.hpp"
#include "analysis/top_rows.hpp"

namespace memprof::analysis {
namespace {

/// The window is the middle one of three intervals.
constexpr std::uint32_t in_window = 1;

void add(flow_row& sum, flow_row const& part) {
  sum.allocs += part.allocs;
  sum.frees += part.frees;
  sum.allocated_bytes += part.allocated_bytes;
  sum.freed_bytes += part.freed_bytes;
}

std::vector<flow_row> flows_by_label(replayed_pool const& replayed) {
  std::map<std::pair<std::string, row_kind>, flow_row> by_label;
  auto const row_of = [&](model::site_id group) -> flow_row& {
    if (group == engine::older_site) {
      return by_label[{std::string{older_label}, row_kind::unknown_origin}];
    }
    return by_label[{replayed.groups.label(group), row_kind::site}];
  };
  for (auto const& total : replayed.answer.begun) {
    if (total.group == in_window) {
      add(row_of(total.site), {{}, {}, total.blocks, 0, total.bytes, 0});
    }
  }
  for (auto const& total : replayed.answer.ended) {
    if (total.group == in_window) {
      add(row_of(total.site), {{}, {}, 0, total.blocks, 0, total.bytes});
    }
  }
  std::vector<flow_row> rows;
  for (auto& [key, row] : by_label) {
    std::tie(row.site, row.kind) = key;
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::vector<pool_sites> total_sites(subject const& asked, sites_options const& options) {
  auto const [begin, until] = asked.window;
  auto const end = until == INT64_MAX ? until : std::max(begin, until + 1);
  std::vector<pool_sites> pools;
  engine::query const wanted{.flow_cuts = {{begin, end}}};
  for (auto const& replayed : options.by_freer || options.reserved
                                  ? replay_unpaired(asked, wanted, options)
                                  : replay_pools(asked, wanted, options.rows.by)) {
    auto rows = flows_by_label(replayed);
    std::ranges::stable_sort(rows, std::greater{}, [](flow_row const& row) {
      return std::pair{row.net_bytes(), row.allocated_bytes};
    });
    keep_top(rows, options.rows.top, add);
    pools.push_back({replayed.pool->name, std::move(rows)});
  }
  return pools;
}

}  // namespace memprof::analysis
