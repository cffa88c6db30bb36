#include <tuple>

#include "replay/segments/caching_sizes.hpp"
#include "replay/segments/layout_replay.hpp"
#include "report/view/origins.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

/// Notes from which point until which each range of addresses is reserved.
class range_log {
 public:
  void reserve(std::uint64_t address, std::int64_t bytes, segment_traits traits, origin_id made_by,
               std::size_t at) {
    release(address, bytes, at);
    auto const home = _homes.try_emplace(
        {traits.base, traits.private_pool, traits.is_expandable, traits.stream}, _homes.size());
    _open[address] = {{at, 0},
                      address,
                      bytes,
                      home.first->second,
                      traits.is_private(),
                      traits.is_expandable,
                      traits.stream,
                      made_by};
  }

  /// What is left of a range goes on as a new one.
  void release(std::uint64_t address, std::int64_t bytes, std::size_t at) {
    auto const end = address + static_cast<std::uint64_t>(bytes);
    auto next = _open.lower_bound(address);
    if (next != _open.begin() && end_of(std::prev(next)->second) > address) --next;
    while (next != _open.end() && next->first < end) {
      auto const whole = next->second;
      next = _open.erase(next);
      close(whole, at);
      if (whole.address < address) reopen(whole, whole.address, address, at);
      if (end_of(whole) > end) reopen(whole, end, end_of(whole), at);
    }
  }

  std::vector<reserved_range> finish(std::size_t points) && {
    for (auto const& [address, range] : _open) close(range, points);
    std::ranges::stable_sort(_closed, {}, &reserved_range::address);
    return std::move(_closed);
  }

 private:
  static std::uint64_t end_of(reserved_range const& range) {
    return range.address + static_cast<std::uint64_t>(range.bytes);
  }

  void close(reserved_range range, std::size_t at) {
    range.lives.end = at;
    if (!range.lives.empty()) _closed.push_back(range);
  }

  void reopen(reserved_range range, std::uint64_t begin, std::uint64_t end, std::size_t at) {
    range.lives.begin = at;
    range.address = begin;
    range.bytes = static_cast<std::int64_t>(end - begin);
    _open[begin] = range;
  }

  std::map<std::tuple<std::uint64_t, model::private_pool_id, bool, std::uint64_t>, std::size_t>
      _homes;
  std::map<std::uint64_t, reserved_range> _open;
  std::vector<reserved_range> _closed;
};

/// `rows` counts those of the reserved series before each point.
std::vector<reserved_range> ranges_of(replayed_pool const& replayed,
                                      std::span<std::int64_t const> rows, origin_copier origin_of) {
  auto const& reserved = replayed.pool->reserved;
  auto row = static_cast<std::size_t>(rows.front());
  segment_replay segments{*replayed.pool, row, *replayed.store};
  range_log log;
  for (auto const& [address, part] : segments.map.pieces())
    log.reserve(address, part.size, part.traits, origin_id::none, 0);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    for (; std::cmp_less(row, rows[at]); ++row) {
      segments.advance(row + 1);
      auto const address = reserved.address[row];
      if (reserved.size[row] <= 0) continue;
      if (!opens_block(reserved.kind[row])) {
        log.release(address, reserved.size[row], at);
      } else if (auto const traits = segments.map.traits_at(address)) {
        log.reserve(address, reserved.size[row], *traits, origin_of(reserved.site[row]), at);
      }
    }
  }
  return std::move(log).finish(rows.size());
}

/// A block also takes a tail of its hole that is too short to split off.
void replay_padding(replayed_pool const& replayed, std::span<std::int64_t const> rows,
                    history& past) {
  auto const& window = replayed.answer.window;
  engine::live_set at_start{{window.begin - 1, window.start_level}, {}, {}};
  replayed.purpose().lives.for_each_live(window.begin - 1, [&](block_life const& life) {
    if (!life.is_older()) at_start.blocks.push_back(life.begin);
  });
  layout_replay layout{replayed, at_start, static_cast<std::size_t>(rows.front())};
  for (auto& block : past.blocks) {
    auto const at = block.lives.begin;
    auto const& map = layout.advance(past.points[at].events, static_cast<std::size_t>(rows[at]));
    block.padding = map.block_size_at(block.address).value_or(block.bytes) - block.bytes;
  }
}

/// The page's numbers are doubles.
bool is_exact_in_the_page(reserved_range const& range) {
  constexpr auto limit = std::uint64_t{1} << 52;
  return range.address < limit && std::cmp_less(range.bytes, limit);
}

}  // namespace

void add_ranges(replayed_pool const& replayed, chosen_points const& chosen, detail limit,
                pool_view& view) {
  auto& past = view.past;
  auto const rows = rows_before(replayed.pool->reserved, chosen.places);
  auto const most = std::max(limit.pieces, limit.blocks);
  if (std::cmp_greater(rows.back() - rows.front(), 2 * most)) return;
  auto ranges = ranges_of(replayed, rows, {*replayed.namer, limit.stacks, view});
  if (ranges.size() > most || !std::ranges::all_of(ranges, is_exact_in_the_page)) return;
  past.ranges = std::move(ranges);
  if (past.is_whole) {
    replay_padding(replayed, rows, past);
    return;
  }
  for (auto& block : past.blocks)
    block.padding = caching::round_up(block.bytes, caching::least_block) - block.bytes;
}

}  // namespace memprof::page
