#include "questions/growth/parts.hpp"
#include "replay/curves/curves.hpp"
#include "replay/doubt/doubts.hpp"
#include "replay/purpose/split.hpp"

namespace memprof::questions {
namespace {

using engine::position;

/// Sets the levels of evenly spaced steps, up to the last, and returns where those end.
std::vector<position> sample_steps(replayed_pool const& replayed, position begin,
                                   step_ends const& steps, pool_growth& pool) {
  auto const stride = (steps.ends.size() + most_samples - 1) / most_samples;
  auto const& levels = replayed.answer.levels;
  std::vector<position> ends;
  auto const level_after = [&](position end) { return levels[static_cast<std::size_t>(end - 1)]; };
  for (auto last = (steps.ends.size() - 1) % stride; last < steps.ends.size(); last += stride) {
    // Of each run of steps the lowest counts, lest a sawtooth seem to rise from sample to sample.
    auto step = last;
    for (std::size_t back = 1; back < stride && back <= last && last + 1 < steps.ends.size();
         ++back) {
      if (level_after(steps.ends[last - back]) < level_after(steps.ends[step])) step = last - back;
    }
    auto const end = ends.emplace_back(steps.ends[step]);
    auto const peak = *std::max_element(levels.begin() + begin, levels.begin() + end);
    pool.levels.push_back({steps.first_number + static_cast<std::int64_t>(step),
                           replayed.bytes(level_after(end)), replayed.bytes(peak)});
    begin = end;
  }
  for (std::size_t i = 0; auto const reserved : reserved_after(replayed, ends)) {
    // Less than is live means that the history lacks the segments' events.
    if (auto& level = pool.levels[i++]; reserved >= level.end_bytes)
      level.reserved_bytes = reserved;
  }
  return ends;
}

holdings_by_site holdings_after_steps(replayed_pool const& replayed, step_ends const& steps,
                                      std::vector<position> cuts, bool is_inner_loop) {
  // A forward pass repeats too, and a long backward pass then frees what it kept.
  auto const last = steps.ends.size() - 1;
  auto const end = replayed.answer.window.end;
  bool const goes_on = steps.source == step_source::repetition &&
                       end - steps.ends[last] > 2 * (steps.ends[last] - steps.ends[last - 1]);
  cuts.push_back(end);
  auto held = holdings_after(replayed, cuts);
  for (auto& [label, site] : held) {
    site.is_released_later = (goes_on || is_inner_loop) && site.bytes.back() <= site.bytes.front();
    for (auto* each : {&site.bytes, &site.blocks, &site.allocated, &site.passing_blocks})
      each->pop_back();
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

/// Whether the blocks that seem to leak may just lack their frees.
bool may_lack_frees(replayed_pool const& replayed, pool_growth const& pool) {
  std::int64_t blocks = 0;
  for (auto const& site : pool.sites) blocks += is_leak(site) ? site.gained_blocks.value_or(0) : 0;
  auto const& problems = replayed.problems;
  // On a CPU, the profiler misses some frees of other threads, which looks like a leak now and
  // then.
  bool const is_irregular = std::ranges::none_of(pool.sites, [&](growing_site const& site) {
    return is_leak(site) && site.gained_blocks >= pool.steps - 1;
  });
  if (blocks > 0 && is_irregular && problems[model::problem::lost_free] > 0) return true;
  return problems[model::problem::skipped_actions] > 0 ||
         (blocks > 0 && 2 * problems[model::problem::absent_from_dump] > blocks);
}

/// What some steps of a pool show.
struct judged_steps {
  pool_growth pool;
  holdings_by_site held{};
};

/// `pool` has its name, its capacity and `ran_out`. The first step starts at `begin`.
judged_steps judge_steps(replayed_pool const& replayed, position begin, step_ends const& steps,
                         pool_growth pool) {
  pool.source = steps.source;
  pool.step_mark = steps.mark;
  pool.mark_is_code = steps.mark_is_code;
  pool.steps = std::ssize(steps.ends);
  auto const ends = sample_steps(replayed, begin, steps, pool);
  if (ends.size() < least_steps) {
    pool.why_unknown = fmt::format("it takes {} steps to tell a leak from warm-up, and there {}",
                                   least_steps, pool.steps == 1 ? "is 1" : "are 2");
    return {std::move(pool)};
  }
  if (steps.source == step_source::time && replayed.trace->clock == model::clock_kind::time) {
    auto const elapsed = replayed.time_ns(ends.back() - 1).value_or(0) -
                         replayed.time_ns(ends.front() - 1).value_or(0);
    pool.step_ns = std::max<std::int64_t>(1, elapsed / (pool.steps - 1));
  }
  auto held = counter_denies_growth(replayed, ends)
                  ? holdings_by_site{}
                  : holdings_after_steps(replayed, steps, ends,
                                         !pool.ran_out && begin > replayed.answer.window.begin &&
                                             steps.first_number == 1);
  auto judged = pool;
  judge_growth(judged, held, steps.is_generation);
  if (!may_lack_frees(replayed, judged)) return {std::move(judged), std::move(held)};
  pool.why_unknown = "the recording lacks some frees, which looks just like a leak";
  return {std::move(pool)};
}

/// What follows the last step. An evaluation may also lie inside it, if that never ended.
stretch after_the_steps(replayed_pool const& replayed, step_ends const& steps) {
  auto const& ends = steps.ends;
  auto const last = ends.size() - 1;
  bool const is_overlong =
      last >= 2 && ends[last] - ends[last - 1] > 2 * (ends[last - 1] - ends[last - 2]);
  return {ends[is_overlong ? last - 1 : last], replayed.answer.window.end};
}

/// A loop in `part` that piles up more than was ever held before it, as an evaluation may.
std::optional<pool_growth> leak_within(replayed_pool const& replayed, stretch part,
                                       pool_growth const& blank_pool) {
  auto inner = find_repetition(replayed, part);
  if (inner.ends.size() < least_steps) inner = find_lulls(replayed, part);
  if (inner.ends.size() < least_steps) return std::nullopt;
  auto [pool, held] = judge_steps(replayed, part.begin, inner, blank_pool);
  if (pool.sites.empty()) return std::nullopt;

  // The micro-batches of a step that is cut short pile up too, but no higher than in other steps.
  auto const top = held.find({pool.sites.front().site, pool.sites.front().kind});
  if (top != held.end() && pool.sites.front().gained_blocks > 0 &&
      top->second.blocks.back() <= top->second.most_blocks_at_first)
    return std::nullopt;
  return std::move(pool);
}

/// Whether the end of the trace is where the memory went.
bool ends_badly(replayed_pool const& replayed, stretch last_part, pool_growth const& pool) {
  return last_part.events() > 0 && (pool.ran_out || replayed.answer.peak.at >= last_part.begin);
}

/// For a trace of several phases, none of which is most of it.
std::optional<pool_growth> leak_in_last_phase(replayed_pool const& replayed,
                                              pool_growth const& pool) {
  auto const& window = replayed.answer.window;
  for (auto const parts : {2, 4, 8}) {
    stretch const last_part{window.end - window.events() / parts, window.end};
    if (!ends_badly(replayed, last_part, pool)) break;
    // Without stacks, the layers of a forward pass would look the same.
    if (auto found = leak_within(replayed, last_part, pool);
        found && found->mark_is_code && found->verdict == growth_verdict::leak)
      return found;
  }
  return std::nullopt;
}

judged_steps judge_without_steps(replayed_pool const& replayed, pool_growth pool) {
  auto const& window = replayed.answer.window;
  if (auto const lulls = find_lulls(replayed, {window.begin, window.end}); !lulls.ends.empty()) {
    auto judged = judge_steps(replayed, window.begin, lulls, pool);
    // Without stacks, this may be a single step, which cannot show that nothing leaks.
    if (lulls.mark_is_code || judged.pool.verdict == growth_verdict::leak) return judged;
  }
  pool.why_unknown = window.events() > 1 ? "no steps are marked, and nothing repeats like a step"
                                         : "there is no history of allocations";
  return {std::move(pool)};
}

/// A server's requests now and then cut its trace into a few parts of about one length.
bool may_repeat_by_chance(step_ends const& steps) {
  constexpr std::size_t beyond_chance = 8;
  auto const& ends = steps.ends;
  if (steps.source != step_source::repetition || ends.size() >= beyond_chance) return false;
  auto const last = ends.size() - 1;
  return ends.size() < least_steps ||
         ends[last] - ends[last - 1] != ends[last - 1] - ends[last - 2];
}

/// Samples of a long run miss a sawtooth, and a leak that has just begun. Its last steps show them.
std::optional<pool_growth> judge_last_steps(replayed_pool const& replayed, step_ends const& steps,
                                            pool_growth const& pool) {
  if (steps.ends.size() <= most_samples) return std::nullopt;
  auto const skipped = steps.ends.size() - most_samples;
  step_ends last{steps.source,
                 steps.mark,
                 model::column<position>{*replayed.store},
                 steps.first_number + static_cast<std::int64_t>(skipped),
                 steps.mark_is_code,
                 steps.is_generation};
  for (auto const end : std::span{steps.ends}.subspan(skipped)) last.ends.push_back(end);
  auto const level_after = [&](position end) {
    return replayed.answer.levels[static_cast<std::size_t>(end - 1)];
  };
  auto const [least, most] = std::ranges::minmax(last.ends, {}, level_after);
  if (level_after(most) - level_after(least) <= replayed.bytes(replayed.answer.peak.level) / 20)
    return std::nullopt;
  auto judged = judge_steps(replayed, steps.ends[skipped - 1], last, pool).pool;
  if (judged.verdict > growth_verdict::sawtooth && gained_by(judged, growth_cause::sawtooth) == 0)
    return std::nullopt;
  judged.steps = std::ssize(steps.ends);
  return judged;
}

/// Lets a loop after the steps answer for `judged` if it leaks more.
void add_later_loop(replayed_pool const& replayed, step_ends const& steps, pool_growth const& pool,
                    pool_growth& judged) {
  auto const rest = after_the_steps(replayed, steps);
  auto later = rest.events() > 0 ? leak_within(replayed, rest, pool) : std::nullopt;
  if (!later) return;
  auto const leaked = gained_by(*later, growth_cause::leak);
  bool const matters =
      ends_badly(replayed, rest, pool) || leaked > replayed.bytes(replayed.answer.peak.level) / 20;
  if (matters && later->verdict == growth_verdict::leak &&
      leaked > gained_by(judged, growth_cause::leak)) {
    judged = std::move(*later);
    judged.after_step = steps.first_number +
                        (std::ranges::lower_bound(steps.ends, rest.begin) - steps.ends.begin());
  } else if (matters && judged.verdict == growth_verdict::steady &&
             later->sites.front().cause == growth_cause::released) {
    judged.sites.push_back(later->sites.front());
  }
}

judged_steps growth_of(selected_trace const& selected, replayed_pool const& replayed,
                       trace_growth& found) {
  pool_growth pool;
  pool.name = replayed.pool->name;
  pool.capacity_bytes = replayed.pool->capacity;
  pool.kind = replayed.pool->kind;
  pool.ran_out = is_ended_by_oom(*replayed.pool, selected.window);
  pool.why_unknown = why_no_steps(selected, *replayed.pool);
  if (!pool.why_unknown.empty()) return {std::move(pool)};
  auto const steps = find_steps(replayed);
  if (steps.ends.empty()) {
    auto judged = judge_without_steps(replayed, pool);
    if (judged.pool.verdict != growth_verdict::unknown) return judged;
    return {leak_in_last_phase(replayed, pool).value_or(judged.pool)};
  }

  found.starts.back() = starts_of(replayed, steps);
  found.sources.back() = steps.source;
  auto judged = judge_steps(replayed, replayed.answer.window.begin, steps, pool);
  if (may_repeat_by_chance(steps)) {
    if (auto over_time = judge_without_steps(replayed, pool);
        over_time.pool.verdict != growth_verdict::unknown)
      return over_time;
  }
  if (judged.pool.verdict > growth_verdict::sawtooth) {
    judged.pool = judge_last_steps(replayed, steps, pool).value_or(judged.pool);
  }
  add_later_loop(replayed, steps, pool, judged.pool);
  return judged;
}

std::map<std::string, std::string> freeing_sites(holdings_by_site const& held) {
  constexpr std::size_t most_kept = 64;
  auto sites = pointers_to<holdings_by_site::value_type const>(held);
  std::erase_if(sites, [](auto const* site) { return site->second.freed_by.empty(); });
  std::ranges::stable_sort(sites, std::greater{},
                           [](auto const* site) { return site->second.allocated.back(); });
  std::map<std::string, std::string> found;
  for (auto const* site : std::views::take(sites, most_kept))
    found.emplace(site->first.first, site->second.freed_by);
  return found;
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
  for (auto const reserved : reserved_after(replayed, {&answer.window.end, 1}))
    state.reserved_bytes = reserved;
  return state;
}

}  // namespace

engine::query growth_query(engine::time_range window) {
  return {.live_sets = {engine::moment::at_time(window.until)}, .partners = true, .levels = true};
}

void add_growth(trace_growth& found, selected_trace const& selected,
                replayed_pool const& replayed) {
  found.starts.emplace_back();
  found.sources.emplace_back();
  auto [pool, held] = growth_of(selected, replayed, found);
  if (pool.verdict == growth_verdict::rising_reserved) {
    auto const streams = replayed.table().stream.stored();
    pool.streams = std::ssize(std::set(streams.begin(), streams.end()));
  }
  found.pools.push_back(std::move(pool));
  found.ends.push_back(final_state_of(replayed, selected.window));
  found.ends.back().freed_by = freeing_sites(held);
  if (replayed.may_tell_purposes())
    found.ends.back().purposes = purposes_by_label(replayed, replayed.answer.window.end - 1);
  found.ends.back().name_purposes(found.pools.back());
}

}  // namespace memprof::questions
