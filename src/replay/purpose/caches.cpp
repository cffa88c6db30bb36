#include "replay/purpose/rules.hpp"

namespace memprof::replay {
namespace {

/// How the blocks that one site leaves behind change from call to call.
struct trend {
  void add(std::int64_t new_size, std::int64_t new_call) {
    ++blocks;
    if (std::exchange(call, new_call) == new_call) return;
    if (calls++ > 0) {
      rises += new_size > size ? 1 : 0;
      falls += new_size < size ? 1 : 0;
    }
    size = new_size;
  }

  /// A new request starts afresh, but most calls add a token.
  bool grows() const { return rises >= 2 && rises > 2 * falls && 2 * rises >= calls; }

  std::int64_t size = 0;
  std::int64_t call = 0;
  std::int64_t calls = 0;
  std::int64_t blocks = 0;
  std::int64_t rises = 0;
  std::int64_t falls = 0;
};

}  // namespace

void find_growing_caches(evidence const& found) {
  std::unordered_map<model::site_id, trend> trends;
  std::int64_t calls = 0;
  for (auto const& call : found.stages) {
    if (!call.is_call() || call.during != phase::evaluation) continue;
    ++calls;
    for (auto const& life : found.born_in(call)) {
      if (life.purpose == category::activations) trends[life.site].add(life.size, calls);
    }
  }
  // Logits grow too if there is no cache. But a cache has keys and values for each layer.
  std::erase_if(trends, [](auto const& each) { return !each.second.grows(); });
  std::int64_t blocks_per_call = 0;
  for (auto const& [site, each] : trends) blocks_per_call += each.blocks / each.calls;
  if (blocks_per_call < 4) return;
  for (auto& life : found.lives.born) {
    if (life.born_in == phase::evaluation && life.purpose == category::activations &&
        trends.contains(life.site))
      life.purpose = category::kv_cache;
  }
}

}  // namespace memprof::replay
