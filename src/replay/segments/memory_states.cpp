#include "replay/segments/memory_states.hpp"

#include <numeric>

#include "replay/segments/layout_replay.hpp"
#include "replay/series.hpp"

namespace memprof::replay {
namespace {

std::int64_t level_after(engine::answer const& answer, std::int64_t events) {
  return events == 0 ? 0 : answer.levels[static_cast<std::size_t>(events - 1)];
}

/// The counter that came with the event before. An allocator empties its cache before it gives up,
/// which shows only with the event after.
std::int64_t stated_reserved(replayed_pool const& replayed, std::int64_t events, bool has_failed) {
  auto const stated = [&](engine::position at) {
    auto const last = replayed.answer.order.events - 1;
    return replayed.pool->stats.reserved[replayed.row(std::clamp<engine::position>(at, 0, last))];
  };
  return has_failed ? std::min(stated(events - 1), stated(events)) : stated(events - 1);
}

/// For formats that state whole blocks, and each request beside them.
std::optional<std::int64_t> stated_padding(replayed_pool const& replayed,
                                           engine::live_set const& live) {
  auto const& table = replayed.table();
  if (table.requested.empty() || !table.has_addresses) return std::nullopt;
  std::int64_t padding = 0;
  for (auto const begin : live.blocks) {
    auto const row = replayed.row(begin);
    if (auto const requested = table.requested[row]; requested > 0) {
      padding += std::max<std::int64_t>(0, table.size[row] - requested);
    }
  }
  return padding;
}

void add_layout(memory_state& state, segment_map const& map, bool has_dump) {
  if (map.requested_bytes() != state.live_bytes) {
    // Some block lies in no known segment. Without the dump, that means that segments are missing.
    if (!has_dump) state.reserved_bytes = state.fragmented_bytes = std::nullopt;
    return;
  }
  state.padding_bytes = map.padding_bytes();
  state.fragmented_bytes = map.idle_bytes();
  state.largest_hole_bytes = map.largest_hole();
  if (has_dump) state.private_pool_bytes = map.private_idle_bytes();
  state.reserved_bytes =
      state.live_bytes + map.padding_bytes() + map.idle_bytes() + map.private_idle_bytes();
}

}  // namespace

engine::query query_for_states(model::pool const& pool, std::vector<engine::moment> live_sets) {
  return {.live_sets = std::move(live_sets),
          .list_live_blocks = has_layout(pool) || !pool.allocated.requested.empty(),
          .partners = has_layout(pool),
          .levels = true};
}

divided_memory divide_memory(selected_trace const& selected, replayed_pool const& replayed,
                             engine::live_set const& first_live, std::span<place const> places,
                             std::span<std::int64_t const> events, bool has_failed,
                             layout_visitor const& visit) {
  auto const& pool = *replayed.pool;

  std::array const others{series{&pool, &pool.reserved}, series{&pool, &pool.awaiting_free}};
  auto const answers = replay_series(selected, others, {.levels = true});
  auto const first_reserved = reserved_start(pool, answers[0]);
  auto const first_awaiting = awaiting_free_start(pool, answers[1]);
  auto const reserved_rows = rows_before(pool.reserved, places);
  auto const awaiting_rows = rows_before(pool.awaiting_free, places);
  std::optional<layout_replay> layout;
  if (has_layout(pool)) {
    layout.emplace(replayed, first_live, static_cast<std::size_t>(reserved_rows.front()));
  }

  std::vector<memory_state> states(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    auto& state = states[i];
    state.live_bytes = replayed.bytes(level_after(replayed.answer, events[i]));
    if (first_awaiting) {
      state.awaiting_free_bytes = std::clamp<std::int64_t>(
          *first_awaiting + level_after(answers[1], awaiting_rows[i]), 0, state.live_bytes);
    }
    std::optional<std::int64_t> reserved;
    if (!pool.stats.reserved.empty()) {
      reserved = stated_reserved(replayed, events[i], has_failed);
    } else if (first_reserved) {
      reserved = *first_reserved + level_after(answers[0], reserved_rows[i]);
    }
    if (reserved >= state.live_bytes) {
      state.reserved_bytes = reserved;
      state.fragmented_bytes = *reserved - state.live_bytes;
    }
    if (layout) {
      auto const& map = layout->advance(events[i], static_cast<std::size_t>(reserved_rows[i]));
      add_layout(state, map, pool.final_segments.has_value());
      if (visit && state.largest_hole_bytes) visit(i, map);
    }
  }
  if (!layout) states.front().padding_bytes = stated_padding(replayed, first_live);
  if (!first_reserved) return {std::move(states), std::nullopt};
  return {std::move(states), *first_reserved + answers[0].peak.level};
}

}  // namespace memprof::replay
