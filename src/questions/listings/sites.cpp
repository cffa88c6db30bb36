#include <tuple>

#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "replay/series.hpp"

namespace memprof::questions {
namespace {

/// The window is the middle one of three intervals.
constexpr std::uint32_t in_window = 1;

void add(flow_row& sum, flow_row const& part) {
  sum.allocs += part.allocs;
  sum.frees += part.frees;
  sum.allocated_bytes += part.allocated_bytes;
  sum.freed_bytes += part.freed_bytes;
}

/// Replays without pairing, so that each event counts under its own site with its own size.
/// Only the groups and the flows of the result have a meaning.
std::vector<replayed_pool> replay_unpaired(selected_trace const& selected,
                                           engine::query const& wanted,
                                           sites_options const& options) {
  std::vector<replayed_pool> pools;
  std::vector<engine::series_view> views;
  pools.reserve(selected.pools.size());
  for (auto const* pool : selected.pools) {
    auto const& table = options.reserved ? pool->reserved : pool->allocated;
    if (goes_by_blocks(options.rows)) {
      auto& replayed = pools.emplace_back(replay_pool(selected, *pool, {.partners = true}));
      replayed.groups = {selected, *pool, pool->allocated, options.rows};
      replayed.groups.group_blocks(replayed, true);
      if (options.reserved) replayed.groups.follow_allocations(replayed, table);
    } else {
      pools.emplace_back(selected, *pool, breakdown{}).groups = {selected, *pool, table,
                                                                 options.rows};
    }
    views.push_back(view_of(table, pools.back().groups.groups()));
  }
  auto answers = selected.run_engine(views, {.pairs = engine::pairing::none}, wanted);
  for (std::size_t i = 0; i < pools.size(); ++i) pools[i].answer = std::move(answers[i]);
  return pools;
}

/// The engine's flows are by site, since these groups follow from its answer.
void regroup_flows(replayed_pool& replayed) {
  auto const& lives = replayed.purpose().lives;
  auto const& window = replayed.answer.window;
  engine::site_totals begun;
  engine::site_totals ended;
  auto const add_life = [&](block_life const& life) {
    engine::site_total const total{in_window, replayed.groups.group_of(replayed, life), 1,
                                   life.size};
    if (window.begin <= life.begin && life.begin < window.end) begun.add(total);
    if (window.begin <= life.end && life.end < window.end) ended.add(total);
  };
  std::ranges::for_each(lives.older, add_life);
  std::ranges::for_each(lives.born, add_life);
  replayed.answer.begun = std::move(begun).sorted();
  replayed.answer.ended = std::move(ended).sorted();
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

std::vector<pool_sites> total_sites(selected_trace const& selected, sites_options const& options) {
  auto const [begin, until] = selected.window;
  auto const end = until == INT64_MAX ? until : std::max(begin, until + 1);
  std::vector<pool_sites> pools;
  engine::query const wanted{.flow_cuts = {{begin, end}}};
  bool const is_unpaired = options.by_freer || options.reserved;
  for (auto& replayed : is_unpaired ? replay_unpaired(selected, wanted, options)
                                    : replay_pools(selected, wanted, options.rows)) {
    if (!is_unpaired && replayed.groups.knows_blocks() && replayed.table().has_addresses)
      regroup_flows(replayed);
    auto rows = flows_by_label(replayed);
    if (options.rows.only)
      std::erase_if(rows, [](flow_row const& row) { return row.site == excluded_label; });
    std::ranges::stable_sort(rows, std::greater{}, [](flow_row const& row) {
      return std::pair{row.net_bytes(), row.allocated_bytes};
    });
    keep_top(rows, options.rows.top, add);
    pools.push_back({replayed.pool->name, std::move(rows)});
  }
  return pools;
}

}  // namespace

struct sites_command final : command_with<sites_options> {
  description describe() const override {
    return {"sites", "Allocations, frees and net growth by site",
            "run.xplane.pb --by op --from 2ms"};
  }

  void add_flags(flag_list& flags) override {
    flags.on("--by-freer", options.by_freer, "Count each free for the site that made it");
    flags.on("--reserved", options.reserved, "Reservations and releases, not blocks");
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.rows.top = call.length(top, 20);
    return outcome_of(call, sites(call.or_largest_plan(), options));
  }
};

template std::unique_ptr<command> make<sites_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_sites> sites(job const& input, sites_options const& options) {
  return ask_each(input, {}, total_sites, options);
}

}  // namespace memprof
