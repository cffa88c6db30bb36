#include "replay/sites/live_stacks.hpp"

#include <tuple>

#include "replay/sites/top_rows.hpp"

namespace memprof::replay {

std::vector<live_stack> stacks_of(replayed_pool const& replayed, engine::live_set const& live) {
  auto const& namer = *replayed.namer;
  std::map<model::site_id, site_row> by_site;
  auto unexplained = replayed.bytes(live.after.level);
  auto const add = [&](model::site_id site, std::int64_t bytes, std::int64_t blocks) {
    add_row(by_site[site], {{}, row_kind::site, bytes, blocks});
    unexplained -= bytes;
  };
  for (auto const& total : live.totals) add(total.site, total.bytes, total.blocks);
  for (auto const* block : replayed.untouched) {
    if (block->site != 0) add(block->site, block->requested, 1);
  }

  std::vector<live_stack> stacks;
  stacks.reserve(by_site.size() + 1);
  // Modules that repeat have sites of their own, but the same frames.
  std::map<std::string, std::size_t> known;
  for (auto const& [site, sum] : by_site) {
    live_stack next{{namer.site(site), sum.kind, sum.bytes, sum.blocks}, namer.folded_frames(site)};
    auto key = std::string{reinterpret_cast<char const*>(next.frames.data()),
                           std::span{next.frames}.size_bytes()} +
               next.held.site;
    auto const [same, is_new] = known.try_emplace(std::move(key), stacks.size());
    is_new ? stacks.push_back(std::move(next)) : add_row(stacks[same->second].held, sum);
  }
  if (unexplained != 0) stacks.push_back({replayed.unknown_origin(unexplained), {}});

  auto const spelling = [&](model::frame const& frame) {
    return std::tuple{namer.name(frame.name), namer.name(frame.file), frame.line};
  };
  std::ranges::sort(stacks, [&](live_stack const& a, live_stack const& b) {
    auto const order = std::tie(b.held.bytes, a.held.site, a.held.blocks) <=>
                       std::tie(a.held.bytes, b.held.site, b.held.blocks);
    if (order != 0) return order < 0;
    return std::ranges::lexicographical_compare(a.frames, b.frames, {}, spelling, spelling);
  });
  return stacks;
}

}  // namespace memprof::replay
