#include "exports/curves/tracks.hpp"

#include "render/fields.hpp"
#include "render/text/layout.hpp"
#include "replay/blocks/block_lister.hpp"
#include "replay/steps/steps.hpp"

namespace memprof::exports {

using namespace render;
using namespace replay;

namespace {

constexpr std::size_t most_blocks = 50;
constexpr std::size_t most_phases = 32'768;

void add_categories(replayed_pool const& replayed, std::size_t samples, pool_tracks& pool) {
  auto points = outline_points(replayed, boxes_for(replayed.table(), samples));
  points.insert(points.begin(), {replayed.answer.window.begin - 1, 0});
  auto const& known = replayed.purpose();
  std::vector<category_bytes> changes(points.size() + 1);
  changes.front() = known.unlisted;
  auto const change = [&](engine::position at, block_life const& life, int sign) {
    auto const next = std::ranges::lower_bound(points, at, {}, &engine::point::at) - points.begin();
    changes[static_cast<std::size_t>(next)][static_cast<std::size_t>(life.purpose)] +=
        sign * life.size;
  };
  for (auto const* lives : {&known.lives.older, &known.lives.born}) {
    for (auto const& life : *lives) {
      change(life.begin, life, 1);
      change(life.end, life, -1);
    }
  }
  for (std::size_t i = 0; i < category_count; ++i) {
    std::vector<sample> curve{{pool.levels.front().time_ns, changes.front()[i]}};
    for (std::size_t at = 1; at < points.size(); ++at) {
      if (changes[at][i] == 0) continue;
      curve.push_back(
          {replayed.time_ns(points[at].at).value_or(0), curve.back().bytes + changes[at][i]});
    }
    if (curve.size() > 1 || curve.front().bytes > 0)
      pool.categories.emplace_back(static_cast<category>(i), std::move(curve));
  }
}

void add_steps(replayed_pool const& replayed, pool_tracks& pool) {
  auto const steps = find_steps(replayed);
  auto const* const noun = steps.source == step_source::repetition ? "repetition" : "step";
  for (auto const& step : starts_of(replayed, steps))
    pool.steps.push_back({fmt::format("{} {}", noun, step.number), step.time_ns, step.end_ns});
}

void add_phases(replayed_pool const& replayed, pool_tracks& pool) {
  auto const& window = replayed.answer.window;
  auto const& phases = replayed.purpose().phases;
  for (std::size_t i = 0; i < phases.size() && pool.phases.size() < most_phases; ++i) {
    auto const begin = std::max(phases[i].begin, window.begin);
    auto const end = i + 1 < phases.size() ? std::min(phases[i + 1].begin, window.end) : window.end;
    if (begin >= end || phases[i].during == phase::unknown) continue;
    pool.phases.push_back({std::string{name_of(phases[i].during)},
                           replayed.time_ns(begin).value_or(0),
                           replayed.time_ns(std::min(end, window.end - 1)).value_or(0)});
  }
}

void add_blocks(replayed_pool const& replayed, std::int64_t min_bytes, pool_tracks& pool) {
  auto const& window = replayed.answer.window;
  block_lister lister{replayed};
  auto lives = lister.all();
  erase_if(lives, [&](lifetime life) {
    return life.begin >= window.end || (life.end >= 0 && life.end < window.begin) ||
           lister.bytes(life) < min_bytes;
  });
  auto const first = pool.levels.front().time_ns;
  auto const last = pool.levels.back().time_ns;
  auto const listed = lister.list(std::move(lives), blocks_options::order::size, most_blocks);
  for (auto const& each : listed.blocks) {
    pool.blocks.push_back({{fmt::format("{} {}", format_bytes(each.bytes), each.site),
                            std::clamp(each.alloc_time_ns.value_or(first), first, last),
                            std::clamp(each.free_time_ns.value_or(last), first, last)},
                           each.bytes,
                           std::string{each.site},
                           each.purpose,
                           std::string{each.freed_by}});
  }
  std::ranges::stable_sort(pool.blocks, {}, &block_span::begin_ns);
}

}  // namespace

std::vector<pool_tracks> find_tracks(selected_trace const& selected,
                                     timeline_options const& options) {
  std::vector<pool_tracks> pools;
  model::problem_counts counted_already;
  auto const again = selected.counting_into(counted_already);
  for (auto& curves : find_curves(selected, options)) {
    auto& pool = pools.emplace_back(pool_tracks{std::move(curves), {}, {}, {}, {}});
    if (options.which != timeline_options::curve::allocated) continue;
    auto const& own = **std::ranges::find(selected.pools, pool.name, &model::pool::name);
    auto const replayed = replay_pool(again, own, {.partners = true, .levels = true});
    add_blocks(replayed, options.min_bytes, pool);
    if (why_no_steps(selected, own).empty()) add_steps(replayed, pool);
    if (!replayed.may_tell_purposes()) continue;
    add_phases(replayed, pool);
    // Without the smaller events, the allocated bytes would not be their sum.
    if (options.min_bytes == 0) add_categories(replayed, options.samples, pool);
    if (pool.categories.size() == 1 && pool.categories.front().first == category::unknown)
      pool.categories.clear();
  }
  return pools;
}

}  // namespace memprof::exports
