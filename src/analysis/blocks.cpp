#include "analysis/block_lister.hpp"
#include "analysis/questions.hpp"

namespace memprof::analysis {

std::vector<pool_blocks> find_blocks(subject const& asked, blocks_options const& options) {
  auto const from = options.window.from ? asked.earliest(*options.window.from) : INT64_MIN;
  auto const until = options.window.until ? asked.latest(*options.window.until) : INT64_MAX;
  auto const has_name = [&](std::string_view text) {
    return text.find(options.name) != std::string_view::npos;
  };

  std::vector<pool_blocks> pools;
  for (auto const& replayed : replay_pools(asked, {.partners = true})) {
    block_lister lister{replayed};
    auto lives = lister.all();
    std::erase_if(lives, [&](lifetime life) {
      return lister.bytes(life) < options.min_bytes || lister.bytes(life) > options.max_bytes ||
             lister.end_time(life) < from || lister.begin_time(life) > until ||
             (!options.name.empty() && !has_name(lister.site(life)) && !has_name(lister.op(life)));
    });
    pools.push_back(
        {replayed.pool->name, lister.list(std::move(lives), options.sort, options.top)});
  }
  return pools;
}

}  // namespace memprof::analysis
