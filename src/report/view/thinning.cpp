#include <numeric>
#include <set>

#include "report/view/view.hpp"

namespace memprof::page {
namespace {

constexpr std::size_t least_points = 128;
constexpr std::size_t least_blocks = 64;
constexpr std::size_t least_stacks = 8;
constexpr std::size_t most_thinned_bands = 48;

/// Of each four points, the highest and the one that lasts longest; also the first, the last and
/// those of the listed moments.
std::vector<std::size_t> telling_points(pool_view const& view) {
  auto const& points = view.past.points;
  auto const level = [&](std::size_t at) { return points[at].bytes; };
  auto const duration = [&](std::size_t at) { return points[at + 1].time_ns - points[at].time_ns; };
  auto const last = points.size() - 1;
  std::set<std::size_t> kept{0, last};
  for (auto const& moment : view.moments) kept.insert(moment.point);
  for (std::size_t first = 0; first < last; first += 4) {
    auto const group = std::views::iota(first, std::min(first + 4, last));
    kept.insert({std::ranges::max(group, {}, level), std::ranges::max(group, {}, duration)});
  }
  return {kept.begin(), kept.end()};
}

void keep_only(auto& values, std::span<std::size_t const> kept) {
  if (values.empty()) return;
  for (std::size_t i = 0; i < kept.size(); ++i) values[i] = values[kept[i]];
  values.resize(kept.size());
}

void drop_points(pool_view& view) {
  auto& past = view.past;
  auto const kept = telling_points(view);
  auto const renumber = [&](std::size_t& point) {
    point = static_cast<std::size_t>(std::ranges::lower_bound(kept, point) - kept.begin());
  };
  auto const drop_unseen = [&](auto& all) {
    for (auto& each : all) {
      renumber(each.lives.begin);
      renumber(each.lives.end);
    }
    return std::erase_if(all, [](auto const& each) { return each.lives.empty(); });
  };
  keep_only(past.points, kept);
  for (auto& each : past.bands | std::views::join) keep_only(each.summed, kept);
  for (auto& moment : view.moments) renumber(moment.point);
  past.omitted_blocks += static_cast<std::int64_t>(drop_unseen(past.blocks));
  drop_unseen(past.ranges);
}

void add_to_sums(history& past, stacking by, std::span<kept_block const> dropped) {
  auto& bands = past.bands[static_cast<std::size_t>(by)];
  if (bands.empty()) return;
  // A whole history has many bands, since they cost it nothing. The last two are always there.
  if (past.is_whole && bands.size() > most_thinned_bands + 2)
    bands.erase(bands.begin() + most_thinned_bands, bands.end() - 2);
  std::vector<std::vector<std::int64_t>> changes(bands.size());
  for (auto const& block : dropped) {
    auto const label = past.kinds[block.kind].labels[static_cast<std::size_t>(by)];
    auto const home = std::ranges::find(bands.begin(), bands.end() - 1, label, &band::label);
    auto& own = changes[static_cast<std::size_t>(home - bands.begin())];
    own.resize(past.points.size() + 1);
    own[block.lives.begin] += block.bytes;
    own[block.lives.end] -= block.bytes;
  }
  for (std::size_t i = 0; i < bands.size(); ++i) {
    if (changes[i].empty()) continue;
    std::partial_sum(changes[i].begin(), changes[i].end(), changes[i].begin());
    auto& summed = bands[i].summed;
    summed.resize(past.points.size());
    std::ranges::transform(summed, changes[i], summed.begin(), std::plus{});
  }
}

/// Sums all but the `most` largest.
void drop_blocks(history& past, std::size_t most) {
  std::vector<std::size_t> by_size(past.blocks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater{}, [&](std::size_t i) {
    return std::pair{past.blocks[i].start == block_start::total, past.blocks[i].bytes};
  });
  std::vector<kept_block> dropped;
  for (auto const i : by_size | std::views::drop(most)) dropped.push_back(past.blocks[i]);
  for (std::size_t by = 0; by < stackings; ++by)
    add_to_sums(past, static_cast<stacking>(by), dropped);
  by_size.resize(by_size.size() - dropped.size());
  std::ranges::sort(by_size);
  keep_only(past.blocks, by_size);
  past.omitted_blocks += std::ssize(dropped);
}

/// The smaller half keep only their sites.
bool drop_stacks(std::vector<stack_row>& rows) {
  auto const has_stack = [](stack_row const& row) { return row.stack != model::stack_id::empty; };
  auto const count = static_cast<std::size_t>(std::ranges::count_if(rows, has_stack));
  if (count <= least_stacks) return false;
  for (std::size_t place = 0; auto& row : rows) {
    if (!has_stack(row) || place++ < count / 2) continue;
    row.stack = model::stack_id::empty;
    row.summed_stacks = 1;
  }
  return true;
}

}  // namespace

bool thin(pool_view& view) {
  auto& past = view.past;
  if (past.points.size() < least_points && past.blocks.size() < least_blocks) {
    bool any = false;
    for (auto& moment : view.moments) any = drop_stacks(moment.rows) || any;
    return any;
  }
  auto const most_blocks = std::max(past.blocks.size(), least_blocks) / 2;
  if (past.points.size() >= least_points) drop_points(view);
  drop_blocks(past, most_blocks);
  if (past.ranges.size() > 2 * most_blocks) past.ranges.clear();
  past.is_whole = false;
  return true;
}

}  // namespace memprof::page
