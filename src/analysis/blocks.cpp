#include "analysis/block_lister.hpp"
#include "analysis/questions.hpp"

namespace memprof::analysis {

std::vector<pool_blocks> find_blocks(subject const& asked, blocks_options const& options) {
  auto const window = asked.window;
  auto const has_name = [&](std::string_view text) {
    return text.find(options.name) != std::string_view::npos;
  };

  std::vector<pool_blocks> pools;
  for (auto const& replayed : replay_pools(asked, {.partners = true})) {
    block_lister lister{replayed};
    auto lives = lister.all();
    erase_if(lives, [&](lifetime life) {
      return lister.bytes(life) < options.min_bytes || lister.bytes(life) > options.max_bytes ||
             lister.end_time(life) < window.from || lister.begin_time(life) > window.until ||
             (!options.name.empty() && !has_name(lister.site(life)) && !has_name(lister.op(life)));
    });
    pools.push_back(
        {replayed.pool->name, lister.list(std::move(lives), options.sort, options.top)});
  }
  return pools;
}

}  // namespace memprof::analysis
