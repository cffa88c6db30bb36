#include "analysis/whatif/comparison.hpp"

#include <tbb/parallel_for.h>

#include "analysis/whatif/caveats.hpp"
#include "analysis/whatif/recorded_setting.hpp"

namespace memprof::analysis::whatif {
namespace {

std::vector<settings> usual_alternatives() {
  std::vector<settings> all;
  for (auto const* text : {"default", "expandable_segments:True", "max_split_size_mb:128",
                           "max_split_size_mb:512", "roundup_power2_divisions:4"}) {
    all.push_back(parse_settings(text));
  }
  return all;
}

class comparison {
 public:
  comparison(subject const& asked, script const& recorded, question const& wanted)
      : _asked{asked},
        _script{recorded},
        _wanted{wanted},
        _recorded{infer_setting(recorded, wanted.allocators, asked.store)},
        _limit{wanted.capacity ? wanted.capacity : recorded.limit_at_failure} {}

  pool_whatif of(model::pool const& pool) const {
    auto const trials = plan_trials();
    pool_whatif answer;
    answer.name = pool.name;
    answer.needed_bytes = _script.needed_bytes;
    answer.source = _recorded.source;
    answer.allocs = _script.allocs;
    answer.addresses_reproduced = _recorded.played.addresses_reproduced;
    answer.recorded_reserved_bytes = _script.peak_reserved;
    answer.replayed_reserved_bytes = _recorded.played.peak_reserved;
    answer.margin_bytes = margin();
    answer.ooms = _script.failed_requests;
    answer.limit_bytes = _limit;
    answer.limit_is_from_oom = _limit && !_wanted.capacity;
    answer.settings.resize(trials.size());
    tbb::parallel_for(std::size_t{0}, trials.size(),
                      [&](std::size_t i) { answer.settings[i] = run(trials[i]); });
    answer.baseline = _script.start == replay_start::recorded ? 1 : 0;
    choose_best(answer);
    set_headline(answer);
    answer.caveats = caveats_of(_asked.trace, pool, _script, answer);
    return answer;
  }

 private:
  /// How far the replay misses the recorded peak. The order of a repacked start is a guess, which
  /// easily makes a segment's difference.
  std::int64_t margin() const {
    auto const replayed = _recorded.played.peak_reserved;
    return std::max(std::abs(replayed - _script.peak_reserved.value_or(replayed)),
                    _script.start == replay_start::empty ? 0 : large_segment);
  }

  /// The recorded layout is the work of the recorded setting, so the others cannot start from it.
  std::vector<conditions> plan_trials() const {
    std::vector<conditions> trials{{.chosen = _recorded.chosen}};
    if (_script.start == replay_start::recorded) {
      trials.push_back({.chosen = _recorded.chosen, .repacks = true});
    }
    for (auto const& each :
         _wanted.allocators.empty() ? usual_alternatives() : _wanted.allocators) {
      if (std::ranges::count(trials, each, &conditions::chosen) == 0) {
        trials.push_back({.chosen = each, .repacks = true});
      }
    }
    return trials;
  }

  setting_outcome run(conditions given) const {
    bool const is_known = !given.repacks && _script.forced_releases == 0;
    auto played = is_known ? _recorded.played : play(_script, given, _asked.store);
    auto const unlimited_peak = played.peak_reserved;
    if (_limit && (unlimited_peak > *_limit || _script.failed_requests > 0)) {
      given.limit = std::min(*_limit, 4 * largest_device);
      played = play(_script, given, _asked.store);
    }
    bool const is_repacked = given.repacks && _script.start != replay_start::empty;
    setting_outcome outcome{.setting = to_text(given.chosen),
                            .is_recorded = given.chosen == _recorded.chosen,
                            .model = confirmation_of(given.chosen),
                            .start = is_repacked ? replay_start::repacked : _script.start,
                            .peak_reserved_bytes = played.peak_reserved,
                            .peak_allocated_bytes = played.peak_allocated,
                            .unlimited_reserved_bytes = unlimited_peak,
                            .fits = {},
                            .retries = played.retries,
                            .failure = {}};
    if (_limit) outcome.fits = !played.first_failure;
    if (auto const& failure = played.first_failure) {
      outcome.failure = {std::nullopt, failure->requested, failure->allocated, failure->reserved};
      if (failure->time) outcome.failure->time_ns = _asked.trace.clock_ns(*failure->time);
    }
    return outcome;
  }

  void set_headline(pool_whatif& answer) const {
    answer.peak_reserved_bytes = _recorded.played.peak_reserved;
    answer.peak_allocated_bytes = _recorded.played.peak_allocated;
    auto const& chosen = _wanted.allocators.empty() ? _recorded.chosen : _wanted.allocators.front();
    if (chosen == _recorded.chosen && !_wanted.capacity) return;
    auto const asked =
        std::ranges::find(answer.settings, to_text(chosen), &setting_outcome::setting);
    answer.peak_reserved_bytes = asked->peak_reserved_bytes;
    answer.peak_allocated_bytes = asked->peak_allocated_bytes;
  }

  subject const& _asked;
  script const& _script;
  question const& _wanted;
  recorded_setting _recorded;
  std::optional<std::int64_t> _limit;
};

bool is_cached_by_pytorch(model::pool const& pool) {
  return pool.name.starts_with("cuda:") || pool.name.starts_with("hip:");
}

/// Empty if nothing stands in the way.
std::string_view obstacle_in(script const& recorded) {
  if (recorded.allocs == 0 && recorded.failed_requests == 0) {
    return "the history holds no allocation. Call torch.cuda.memory._record_memory_history() "
           "before the work, with a large max_entries";
  }
  if (std::max(recorded.needed_bytes, recorded.peak_reserved.value_or(0)) > largest_device) {
    return "its sizes are beyond any device";
  }
  return {};
}

}  // namespace

std::vector<pool_whatif> compare_settings(subject const& asked, question const& wanted,
                                          std::string& remark) {
  std::vector<pool_whatif> answers;
  std::string_view obstacle =
      "it has no pool of PyTorch's caching allocator. That takes a PyTorch snapshot, or a "
      "profiler trace from a CUDA or ROCm device";
  for (auto const* pool : asked.pools) {
    if (!is_cached_by_pytorch(*pool)) continue;
    if (!pool->allocated.has_addresses) {
      obstacle = "it has no addresses, so frees cannot be matched with their allocations";
      continue;
    }
    auto const recorded = write_script(*pool, asked.store);
    if (auto const found = obstacle_in(recorded); !found.empty()) {
      obstacle = found;
      continue;
    }
    answers.push_back(comparison{asked, recorded, wanted}.of(*pool));
  }
  bool const none_is_selected = asked.pools.empty() && !asked.trace.pools.empty();
  if (answers.empty() && !none_is_selected) {
    remark = "This file cannot be replayed: " + std::string{obstacle} + ".";
  }
  return answers;
}

void choose_best(pool_whatif& pool) {
  auto const rivals = std::span{pool.settings}.subspan(pool.baseline);
  auto const best = std::ranges::min_element(rivals, {}, badness);
  pool.best = pool.baseline + static_cast<std::size_t>(best - rivals.begin());
}

}  // namespace memprof::analysis::whatif
