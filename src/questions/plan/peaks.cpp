#include "questions/plan/peaks.hpp"

#include "model/limits.hpp"
#include "replay/series.hpp"

namespace memprof::questions {
namespace {

using model::static_plan;

/// The arena while one operator runs.
struct state {
  std::int64_t events = 0;  ///< How many have happened.
  std::int64_t chunks = 0;
  std::int64_t bytes = 0;
};

/// Reads the engine's prefix sum at the last event of each operator.
std::vector<state> states_of(model::event_table const& table, engine::answer const& answer,
                             std::size_t operators) {
  std::vector<state> states;
  states.reserve(operators);
  state now;
  for (std::int64_t time = 0; states.size() < operators; time += static_plan::ticks) {
    for (; now.events < answer.order.events; ++now.events) {
      auto const row = answer.order.row(now.events);
      if (table.time[row] > time) break;
      now.chunks += opens_block(table.kind[row]) ? 1 : -1;
      now.bytes = answer.levels[static_cast<std::size_t>(now.events)];
    }
    states.push_back(now);
  }
  return states;
}

/// The operators at the highest level, less those at which nothing changed.
std::vector<std::size_t> peak_positions(std::span<state const> states, std::int64_t peak_bytes) {
  std::vector<std::size_t> positions;
  for (std::size_t at = 0; at < states.size(); ++at) {
    if (states[at].bytes != peak_bytes) continue;
    if (at == 0 || states[at - 1].events != states[at].events) positions.push_back(at);
  }
  return positions;
}

std::vector<plan_chunk> rank_chunks(model::trace const& trace, model::event_table const& table,
                                    std::vector<std::size_t> rows, std::size_t top) {
  std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair{-table.size[row], row}; });
  std::vector<plan_chunk> chunks;
  std::int64_t total = 0;
  for (auto const row : rows) {
    if (top == 0 || chunks.size() < top) {
      auto const owner = trace.names.strings[trace.names.sites[table.site[row]].op];
      chunks.push_back({.id = table.address[row], .owner = std::string{owner}});
    } else if (chunks.size() == top) {
      chunks.push_back(
          {.id = {}, .owner = "other (" + std::to_string(rows.size() - top) + " more)"});
    }
    chunks.back().bytes += table.size[row];
    total += table.size[row];
  }
  for (auto& chunk : chunks) {
    if (total > 0) chunk.share = static_cast<double>(chunk.bytes) / static_cast<double>(total);
  }
  return chunks;
}

void add_peaks(pool_plan& plan, selected_trace const& selected, series const& arena,
               std::span<state const> states, std::size_t top) {
  auto positions = peak_positions(states, plan.peak_bytes);
  if (top > 0 && positions.size() > top) {
    plan.omitted_peaks = static_cast<std::int64_t>(positions.size() - top);
    positions.resize(top);
  }
  engine::query wanted{.list_live_blocks = true};
  std::int64_t ranked = 0;
  for (auto const at : positions) {
    wanted.live_sets.push_back(engine::moment::after_events(states[at].events));
    ranked += states[at].chunks;
  }
  if (std::cmp_greater(ranked, model::limits::listed_chunks.most())) {
    model::limits::listed_chunks.refuse("`plan --top N` lists the first peaks");
  }
  auto const answer = std::move(replay_series(selected, {&arena, 1}, wanted).front());
  // A set can return, if only chunks of no size came and went in between.
  std::set<std::vector<engine::position>> seen;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    auto const& blocks = answer.live_sets[i].blocks;
    if (!seen.insert(blocks).second) continue;
    auto& peak = plan.peaks.emplace_back();
    peak.position = static_cast<std::int64_t>(positions[i]);
    peak.reached_by = selected.trace.names.strings[selected.trace.plan->operators[positions[i]]];
    std::vector<std::size_t> rows(blocks.size());
    std::ranges::transform(blocks, rows.begin(), [&](auto at) { return answer.order.row(at); });
    peak.chunks = rank_chunks(selected.trace, *arena.table, std::move(rows), top);
  }
}

}  // namespace

std::vector<pool_plan> explain_plan(selected_trace const& selected, plan_options const& options) {
  auto const& trace = selected.trace;
  if (!trace.plan) throw input_error{"not a MegEngine dump, so it has no static memory plan"};
  if (trace.pools.empty()) return {};
  auto const* arena = &*std::ranges::find(trace.pools, static_plan::arena_pool, &model::pool::name);
  auto const* weights =
      &*std::ranges::find(trace.pools, static_plan::weight_pool, &model::pool::name);
  std::array const all{series{arena, &arena->allocated}, series{arena, &arena->reserved},
                       series{weights, &weights->allocated}};
  auto const answers = replay_series(selected, all, {.levels = true});
  auto const& operators = trace.plan->operators;
  auto const states = states_of(arena->allocated, answers[0], operators.size());

  pool_plan plan;
  plan.name = arena->name;
  plan.arena_bytes = answers[1].end_level;
  plan.weight_bytes = answers[2].end_level;
  plan.peak_bytes = std::ranges::max(states, {}, &state::bytes).bytes;
  plan.operator_count = std::ssize(operators);
  add_peaks(plan, selected, all[0], states, options.top);
  for (std::size_t at = 0; options.list_operators && at < operators.size(); ++at) {
    plan.operators.push_back({static_cast<std::int64_t>(at),
                              std::string{trace.names.strings[operators[at]]}, states[at].bytes});
  }
  return {std::move(plan)};
}

}  // namespace memprof::questions
