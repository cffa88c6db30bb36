#include <numeric>

#include "questions/growth/parts.hpp"
#include "replay/blocks/block_changes.hpp"

namespace memprof::questions {
namespace {

using engine::position;

/// Sets the levels of evenly spaced steps, up to the last, and returns where those end.
std::vector<position> sample_steps(replayed_pool const& replayed, step_ends const& steps,
                                   pool_growth& pool) {
  auto const stride = (steps.ends.size() + most_samples - 1) / most_samples;
  auto const& levels = replayed.answer.levels;
  std::vector<position> ends;
  auto begin = replayed.answer.window.begin;
  for (auto step = (steps.ends.size() - 1) % stride; step < steps.ends.size(); step += stride) {
    auto const end = ends.emplace_back(steps.ends[step]);
    auto const peak = *std::max_element(levels.begin() + begin, levels.begin() + end);
    pool.levels.push_back({steps.first_number + static_cast<std::int64_t>(step),
                           replayed.bytes(levels[static_cast<std::size_t>(end - 1)]),
                           replayed.bytes(peak)});
    begin = end;
  }
  return ends;
}

/// Each series has one figure for each cut.
holdings_by_site holdings_at(replayed_pool const& replayed, std::vector<position> const& cuts) {
  holdings_by_site held;
  std::vector<holdings*> by_group;
  auto const label_of = [&](model::site_id group) -> holdings_by_site::key_type {
    if (!replayed.table().has_addresses)
      return {std::string{unknown_label}, row_kind::unknown_origin};
    if (group == engine::older_site) return {std::string{older_label}, row_kind::unknown_origin};
    return {replayed.groups.label(group), row_kind::site};
  };
  for_each_change(replayed, cuts, [&](block_change change) {
    std::size_t const index = change.group + 1;  // `older_site` wraps to 0.
    if (index >= by_group.size()) by_group.resize(index + 1);
    auto*& site = by_group[index];
    if (!site) {
      std::vector<std::int64_t> const zeros(cuts.size());
      site = &held.try_emplace(label_of(change.group), holdings{zeros, zeros, zeros}).first->second;
    }
    site->bytes[change.interval] += change.sign * change.bytes;
    site->blocks[change.interval] += change.sign;
    if (change.sign > 0) site->allocated[change.interval] += change.bytes;
  });
  for (auto& [label, site] : held) {
    std::partial_sum(site.bytes.begin(), site.bytes.end(), site.bytes.begin());
    std::partial_sum(site.blocks.begin(), site.blocks.end(), site.blocks.begin());
  }
  return held;
}

holdings_by_site holdings_after_steps(replayed_pool const& replayed, step_ends const& steps,
                                      std::vector<position> cuts) {
  // A forward pass repeats too, and a long backward pass then frees what it kept.
  auto const last = steps.ends.size() - 1;
  auto const end = replayed.answer.window.end;
  bool const goes_on = steps.source == step_source::repetition &&
                       end - steps.ends[last] > 2 * (steps.ends[last] - steps.ends[last - 1]);
  cuts.push_back(end);
  auto held = holdings_at(replayed, cuts);
  for (auto& [label, site] : held) {
    site.is_released_later = goes_on && site.bytes.back() <= site.bytes.front();
    for (auto* each : {&site.bytes, &site.blocks, &site.allocated}) each->pop_back();
  }
  return held;
}

/// Frees that the profiler missed look like a leak, but the allocator's own counter knows better.
bool counter_denies_growth(replayed_pool const& replayed, std::span<position const> ends) {
  if (!replayed.table().has_counter || replayed.answer.counts.counter_mismatches == 0) return false;
  auto const counter = [&](position end) {
    return replayed.table().counter[replayed.row(end - 1)];
  };
  return counter(ends.back()) <= counter(ends.front());
}

pool_growth growth_of(selected_trace const& selected, replayed_pool const& replayed,
                      std::vector<step_start>& starts) {
  pool_growth pool;
  pool.name = replayed.pool->name;
  pool.capacity_bytes = replayed.pool->capacity;
  pool.kind = replayed.pool->kind;
  pool.why_unknown = why_no_steps(selected, *replayed.pool);
  if (!pool.why_unknown.empty()) return pool;
  auto const steps = find_steps(replayed);
  if (steps.ends.empty()) {
    pool.why_unknown = replayed.answer.window.events() > 1
                           ? "no steps are marked, and nothing repeats like a step"
                           : "there is no history of allocations";
    return pool;
  }
  starts = starts_of(replayed, steps);
  pool.source = steps.source;
  pool.step_mark = steps.mark;
  pool.steps = std::ssize(steps.ends);
  auto const ends = sample_steps(replayed, steps, pool);
  if (ends.size() < least_steps) {
    pool.why_unknown = fmt::format("it takes {} steps to tell a leak from warm-up, and there {}",
                                   least_steps, pool.steps == 1 ? "is 1" : "are 2");
    return pool;
  }
  judge_growth(pool, counter_denies_growth(replayed, ends)
                         ? holdings_by_site{}
                         : holdings_after_steps(replayed, steps, ends));
  return pool;
}

final_state final_state_of(replayed_pool const& replayed, engine::time_range window) {
  auto const& answer = replayed.answer;
  final_state state{replayed.breakdown(replayed.live_at(engine::moment::at_time(window.until)), 0),
                    replayed.bytes(answer.window.end_level), replayed.bytes(answer.peak.level),
                    std::nullopt};
  auto const& ids = replayed.table().step;
  for (auto at = answer.window.end; !ids.empty() && !state.step && at-- > answer.window.begin;) {
    if (auto const step = ids[replayed.row(at)]; step != model::no_step) state.step = step;
  }
  return state;
}

/// Whether an allocation failed, and none succeeded after it.
bool ends_in_failure(replayed_pool const& replayed, engine::time_range window) {
  auto const& table = replayed.table();
  for (auto at = replayed.answer.window.end; at-- > replayed.answer.window.begin;) {
    if (!opens_block(table.kind[replayed.row(at)])) continue;
    window.from = table.time[replayed.row(at)];
    break;
  }
  auto const& notices = replayed.pool->notices;
  for (std::size_t row = 0; row < notices.rows(); ++row) {
    if (notices.kind[row] == model::event_kind::oom && window.contains(notices.time[row]))
      return true;
  }
  return false;
}

}  // namespace

engine::query growth_query(engine::time_range window) {
  return {.live_sets = {engine::moment::at_time(window.until)}, .partners = true, .levels = true};
}

void add_growth(trace_growth& found, selected_trace const& selected,
                replayed_pool const& replayed) {
  auto& pool = found.pools.emplace_back(growth_of(selected, replayed, found.starts.emplace_back()));
  pool.ran_out = ends_in_failure(replayed, selected.window);
  if (pool.ran_out && pool.steps_left) pool.steps_left = 0;
  found.ends.push_back(final_state_of(replayed, selected.window));
}

}  // namespace memprof::questions
