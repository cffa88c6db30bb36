#include <algorithm>

#include "analysis/block_lister.hpp"
#include "analysis/memory_states.hpp"
#include "analysis/moments.hpp"
#include "analysis/questions.hpp"

namespace memprof::analysis {
namespace {

/// The moment of the pool's earliest failed allocation.
std::optional<engine::moment> first_oom(model::pool const& pool, engine::time_range window) {
  auto const failed = failed_rows(pool.notices, window);
  if (failed.empty()) return std::nullopt;
  return moment_before(pool, place_of(pool.notices, failed.front()));
}

void add_live_sets(subject const& asked, engine::moment when, live_options const& options,
                   std::vector<pool_live>& pools) {
  engine::query const wanted{.live_sets = {when},
                             .list_live_blocks = options.list_blocks,
                             .partners = options.list_blocks};
  for (auto const& replayed : replay_pools(asked, wanted, options.rows.by)) {
    auto const& live = replayed.answer.live_sets.front();
    auto& pool = pools.emplace_back();
    pool.name = replayed.pool->name;
    pool.time_ns = replayed.time_ns(live.after.at);
    pool.live_bytes = replayed.bytes(live.after.level);
    pool.sites = replayed.breakdown(live, options.rows.top);
    for (auto const& row : pool.sites) {
      if (row.kind == row_kind::unknown_origin) pool.unknown_origin_bytes += row.bytes;
    }
    if (!options.list_blocks) continue;
    block_lister lister{replayed};
    auto lives = lister.untouched();
    // Those without a site are among the bytes of unknown origin.
    erase_if(lives, [](lifetime life) { return life.untouched->site == 0; });
    for (auto const begin : live.blocks) lives.push_back(lister.begun_at(begin));
    pool.listed = lister.list(std::move(lives), blocks_options::order::size, options.rows.top);
  }
}

}  // namespace

void for_each_moment(subject const& asked, live_options const& options,
                     std::function<void(subject const&, engine::moment)> const& visit) {
  switch (options.at) {
    case live_options::moment::peak: visit(asked, engine::moment::peak()); break;
    case live_options::moment::end:
      visit(asked, engine::moment::at_time(asked.window.until));
      break;
    case live_options::moment::time:
      visit(asked, engine::moment::at_time(asked.latest(options.time)));
      break;
    case live_options::moment::oom:
      for (auto const* pool : asked.pools) {
        if (auto const when = first_oom(*pool, asked.window)) visit(asked.only(*pool), *when);
      }
  }
}

std::vector<pool_live> find_live(subject const& asked, live_options const& options) {
  std::vector<pool_live> pools;
  for_each_moment(asked, options, [&](subject const& some, engine::moment when) {
    add_live_sets(some, when, options, pools);
  });
  return pools;
}

}  // namespace memprof::analysis
