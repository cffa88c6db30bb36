#include "readers/paddle/ties.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>

namespace memprof::readers::paddle {
namespace {

using tree = model::paddle_tree;

/// Ranks are added to times as picoseconds, and must not reach the next nanosecond.
constexpr std::size_t last_rank = 999;

/// An event, as the move of a counter from one value to another.
struct move {
  std::size_t event;
  std::uint64_t before;
  std::uint64_t after;
};

move move_of(tree const& recorded, std::size_t index) {
  auto const& event = recorded.events[index];
  auto const after = event.counters[event.is_reservation() ? tree::reserved : tree::allocated];
  auto const size = static_cast<std::uint64_t>(event.size);
  return {index, opens_block(event.kind) ? after - size : after + size, after};
}

bool is_chain(std::span<move const> moves) {
  return std::ranges::adjacent_find(moves, [](move const& a, move const& b) {
           return a.after != b.before;
         }) == moves.end();
}

/// Reorders `moves` so that each starts where the last ended, if that can be done. This is an Euler
/// path, found by Hierholzer's method. `level` is where the counter stood before them all.
void chain(std::vector<move>& moves, std::optional<std::uint64_t> level) {
  if (is_chain(moves) && level.value_or(moves.front().before) == moves.front().before) return;
  struct value {
    std::vector<move> exits;  ///< The first in the file is last.
    std::size_t entries = 0;
  };
  std::map<std::uint64_t, value> values;
  for (auto const& each : moves) {
    values[each.before].exits.push_back(each);
    ++values[each.after].entries;
  }
  auto at = level && values.contains(*level) ? *level : moves.front().before;
  for (auto& [counter, known] : values) {
    std::ranges::reverse(known.exits);
    if (known.exits.size() > known.entries) at = counter;
  }

  std::vector<move> trail;
  std::vector<move> path;
  while (!values[at].exits.empty() || !trail.empty()) {
    auto& exits = values[at].exits;
    bool const advances = !exits.empty();
    auto& from = advances ? exits : trail;
    (advances ? trail : path).push_back(from.back());
    at = advances ? from.back().after : from.back().before;
    from.pop_back();
  }
  std::ranges::reverse(path);
  if (path.size() == moves.size() && is_chain(path)) moves = std::move(path);
}

}  // namespace

model::column<std::uint16_t> rank_ties(
    tree const& recorded, std::function<model::string_id(model::string_id)> const& counters_of) {
  struct entry {
    std::uint64_t series;
    std::int64_t time;
    std::size_t event;

    auto operator<=>(entry const&) const = default;
  };
  model::column<entry> entries{recorded.events.store()};
  for (auto const& event : recorded.events) {
    auto const counters = static_cast<std::uint64_t>(counters_of(event.place));
    entries.push_back(
        {2 * counters + (event.is_reservation() ? 1U : 0U), event.time_ns, entries.size()});
  }
  tbb::parallel_sort(entries);

  model::column<std::uint16_t> ranks{entries.store()};
  ranks.assign(entries.size(), 0);
  std::vector<move> moves;
  for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
    auto const& leader = entries[first];
    std::optional<std::uint64_t> level;
    if (first > 0 && entries[first - 1].series == leader.series) level = moves.back().after;
    moves.clear();
    for (; end < entries.size() && entries[end].series == leader.series &&
           entries[end].time == leader.time;
         ++end) {
      moves.push_back(move_of(recorded, entries[end].event));
    }
    if (moves.size() == 1) continue;
    chain(moves, level);
    for (std::size_t rank = 0; rank < moves.size(); ++rank) {
      ranks[moves[rank].event] = static_cast<std::uint16_t>(std::min(rank, last_rank));
    }
  }
  return ranks;
}

}  // namespace memprof::readers::paddle
