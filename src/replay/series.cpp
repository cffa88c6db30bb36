#include "replay/series.hpp"

namespace memprof::replay {
namespace {

engine::order_key key_of(model::event_order order) {
  switch (order) {
    case model::event_order::time_then_frees: return engine::order_key::time_then_frees;
    case model::event_order::file: return engine::order_key::file;
    default: return engine::order_key::time;
  }
}

}  // namespace

std::vector<engine::answer> replay_series(selected_trace const& selected,
                                          std::span<series const> all,
                                          engine::query const& wanted) {
  std::map<std::pair<engine::order_key, engine::pairing>, std::vector<std::size_t>> by_rules;
  for (std::size_t i = 0; i < all.size(); ++i) {
    auto const pairs =
        all[i].table->has_addresses ? engine::pairing::replace : engine::pairing::none;
    by_rules[{key_of(all[i].pool->order), pairs}].push_back(i);
  }
  std::vector<engine::answer> answers(all.size());
  for (auto const& [rules, members] : by_rules) {
    std::vector<engine::series_view> views;
    views.reserve(members.size());
    for (auto const i : members) views.push_back(view_of(*all[i].table, all[i].groups));
    auto query = wanted;
    query.window = selected.window;
    query.levels = query.levels || rules.second == engine::pairing::none;
    auto batch = selected.run_engine(views, {.order = rules.first, .pairs = rules.second}, query);
    for (std::size_t k = 0; k < members.size(); ++k) answers[members[k]] = std::move(batch[k]);
  }
  return answers;
}

std::int64_t least_start(model::event_table const& table, engine::answer const& answer) {
  auto least = answer.counts.older_bytes;
  if (table.has_addresses) return least;
  for (auto const level : answer.levels) least = std::max(least, -level);
  return least;
}

std::optional<std::int64_t> reserved_start(model::pool const& pool, engine::answer const& answer) {
  auto start = least_start(pool.reserved, answer);
  if (pool.reserved.has_counter) {
    start = std::max(start, answer.counter_start);
  } else if (pool.final_segments) {
    std::int64_t end = 0;
    for (auto const& segment : *pool.final_segments) end += segment.size;
    start = std::max(start, end - answer.end_level);
  } else if (pool.reserved.rows() == 0) {
    return std::nullopt;
  }
  return start;
}

engine::series_view view_of(model::event_table const& table,
                            std::span<model::site_id const> groups) {
  return {
      .events = {.kind = table.kind,
                 .address = table.address,
                 .size = table.size,
                 .site = groups.empty() ? std::span{table.site} : groups,
                 .counter = table.has_counter ? table.counter : std::span<std::int64_t const>{}},
      .time = table.time};
}

std::optional<std::int64_t> awaiting_free_start(model::pool const& pool,
                                                engine::answer const& answer) {
  if (!pool.tracks_awaiting_free) return std::nullopt;
  std::int64_t end = 0;
  for (auto const& segment :
       pool.final_segments ? *pool.final_segments : std::span<model::final_segment const>{}) {
    for (auto const& block : segment.blocks) {
      if (block.state == model::final_block::status::awaiting_free) end += block.requested;
    }
  }
  return std::max(answer.counts.older_bytes, end - answer.end_level);
}

}  // namespace memprof::replay
