#include "questions/compare/check/readings.hpp"

#include <queue>

#include "memprof/growth.hpp"
#include "questions/answers.hpp"

namespace memprof::questions {
namespace {

using readings = std::map<device_key, reading>;

/// Of several dumps, the highest counts. One that cannot tell leaves the upper end open.
void add_reading(readings& all, pool_origin const& pool, reading found) {
  auto const [known, is_new] = all.try_emplace(key_of(pool), found);
  if (is_new) return;
  auto& kept = known->second;
  auto const most = kept.most && found.most ? std::max(kept.most, found.most) : std::nullopt;
  if (found.least > kept.least) kept = std::move(found);
  kept.most = most;
}

readings read_reserved(summaries const& run) {
  readings all;
  for (auto const each : all_pools(run)) {
    auto const bytes = each.pool->peak_reserved_bytes;
    add_reading(all, each.origin(), {bytes, bytes, bytes ? "" : "the trace does not record them"});
  }
  return all;
}

/// The most that these two categories hold together at any moment of the window.
std::int64_t highest_of(replayed_pool const& replayed, category one, category other) {
  auto const& known = replayed.purpose();
  auto const& window = replayed.answer.window;
  using ending = std::pair<engine::position, std::int64_t>;
  std::priority_queue<ending, std::vector<ending>, std::greater<>> live;
  auto level = known.unlisted[static_cast<std::size_t>(one)];
  if (other != one) level += known.unlisted[static_cast<std::size_t>(other)];
  auto const add = [&](block_life const& life) {
    if (life.purpose != one && life.purpose != other) return;
    for (; !live.empty() && live.top().first <= life.begin; live.pop()) level -= live.top().second;
    live.emplace(life.end, life.size);
    level += life.size;
  };
  known.lives.for_each_live(window.begin - 1, add);
  auto highest = level;
  for (auto i = known.lives.born_before(window.begin); i < known.lives.born_before(window.end);
       ++i) {
    add(known.lives.born[i]);
    highest = std::max(highest, level);
  }
  return highest;
}

struct pool_reading {
  std::string name;
  pool_kind kind;
  std::vector<reading> found;  ///< One for each category that has a limit.
};

reading reading_of(replayed_pool const& replayed, category purpose) {
  if (!replayed.may_tell_purposes() || !replayed.table().has_addresses ||
      !replayed.purpose().has_evidence)
    return {.remark = "the trace does not show what its memory is for"};
  auto const least = highest_of(replayed, purpose, purpose);
  auto const most = highest_of(replayed, purpose, category::unknown);
  return {least, most,
          most == least ? ""
                        : fmt::format(" With the memory of unknown purpose, it would be {}.",
                                      format_bytes(most))};
}

std::vector<further_limit> read_categories(job const& input, std::span<category_row const> wanted) {
  if (wanted.empty()) return {};
  auto const answer = ask_each(input, {}, [&](selected_trace const& selected) {
    std::vector<pool_reading> pools;
    for (auto const& replayed : replay_pools(selected, purpose_query(selected), {})) {
      pools.push_back({replayed.pool->name, replayed.pool->kind, {}});
      for (auto const& [purpose, bytes] : wanted)
        pools.back().found.push_back(reading_of(replayed, purpose));
    }
    return pools;
  });
  std::vector<further_limit> limits;
  for (auto const& [purpose, bytes] : wanted) {
    readings all;
    for (auto const each : all_pools(answer))
      add_reading(all, each.origin(), each.pool->found[limits.size()]);
    limits.push_back({limit_kind::category, purpose, bytes, std::move(all)});
  }
  return limits;
}

bool grows_at_the_end(pool_growth const& pool, std::int64_t limit) {
  if (pool.levels.size() < 4 || pool.verdict != growth_verdict::steady) return false;
  auto const last = std::span{pool.levels}.last(3);
  auto const least = std::max(limit, last[2].peak_bytes / 20);
  return last[1].end_bytes - last[0].end_bytes > least &&
         last[2].end_bytes - last[1].end_bytes > least;
}

reading leak_of(pool_growth const& pool, std::int64_t limit) {
  if (pool.verdict == growth_verdict::unknown) return {.remark = pool.why_unknown};
  auto const bytes = pool.leaked_bytes_per_step;
  if (bytes == 0 && grows_at_the_end(pool, limit))
    return {.remark = "its last steps each leave more behind, but too few to call it a leak"};
  if (bytes == 0) return {0, 0, ""};
  if (pool.source == step_source::repetition && !pool.mark_is_code)
    return {std::nullopt, std::nullopt,
            "it grows, but no steps are marked, and what repeats may be a layer"};
  auto const cause = fmt::format(" The most is from {}.", pool.sites.front().site);
  if (pool.source != step_source::time && pool.source != step_source::dumps)
    return {bytes, bytes, cause};
  if (limit > 0) return {.remark = "it leaks, but the trace shows no steps"};
  return {bytes, bytes, cause + " The trace shows no steps, so a span of time counts as one."};
}

readings read_leaks(job const& input, std::int64_t limit) {
  auto const answer = growth(input);
  readings all;
  for (auto const each : all_pools(answer)) {
    if (each.trace->is_latest || each.pool->verdict != growth_verdict::unknown)
      add_reading(all, each.origin(), leak_of(*each.pool, limit));
  }
  return all;
}

}  // namespace

device_key key_of(pool_origin const& pool) {
  return {pool.rank ? "" : pool.path, pool.rank, pool.process, pool.name};
}

void expect_traces_for(check_options const& options, job const& input) {
  if (!options.max_leak_bytes && options.max_category_bytes.empty()) return;
  for (auto const& path : input.paths) {
    if (can_read_again(path, input) && !holds_saved_results(path, input)) continue;
    throw usage_error{
        path +
        ": --max-leak and --max-category need the traces as files, not a pipe or a saved result"};
  }
}

std::vector<further_limit> read_further_limits(check_options const& options, job input,
                                               summaries const& run) {
  input.on_note = {};  // The first reading has told them.
  std::vector<further_limit> limits;
  if (auto const bytes = options.max_leak_bytes)
    limits.push_back({limit_kind::leak, std::nullopt, *bytes, read_leaks(input, *bytes)});
  std::ranges::move(read_categories(input, options.max_category_bytes), std::back_inserter(limits));
  if (auto const bytes = options.max_reserved_bytes)
    limits.push_back({limit_kind::reserved, std::nullopt, *bytes, read_reserved(run)});
  return limits;
}

}  // namespace memprof::questions
