#include "questions/whatif/comparison.hpp"

#include "model/parallel.hpp"
#include "questions/whatif/simulation.hpp"

namespace memprof::questions::whatif {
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
  comparison(selected_trace const& selected, call_log const& recorded, trial_plan const& wanted)
      : _selected{selected},
        _log{recorded},
        _wanted{wanted},
        _recorded{infer_setting(recorded, wanted.allocators, selected.store)},
        _limit{wanted.capacity ? wanted.capacity : recorded.limit_at_failure} {}

  pool_whatif of(model::pool const& pool) const {
    auto const trials = plan_trials();
    pool_whatif answer;
    answer.name = pool.name;
    answer.kind = pool.kind;
    answer.needed_bytes = _log.needed_bytes;
    answer.source = _recorded.source;
    answer.allocs = _log.allocs;
    answer.addresses_reproduced = _recorded.simulated.addresses_reproduced;
    answer.recorded_reserved_bytes = _log.peak_reserved;
    answer.replayed_reserved_bytes = _recorded.simulated.peak_reserved;
    answer.margin_bytes = margin();
    answer.ooms = _log.failed_requests;
    answer.limit_bytes = _limit;
    if (_limit) answer.limit_from = _wanted.capacity ? limit_source::capacity : limit_source::oom;
    answer.settings.resize(trials.size());
    model::on_free_threads(trials.size(),
                           [&](std::size_t i) { answer.settings[i] = run(trials[i]); });
    answer.baseline = _log.start == replay_start::recorded ? 1 : 0;
    choose_best(answer);
    set_headline(answer);
    answer.caveats = caveats_of(_selected.trace, pool, _log, answer);
    return answer;
  }

 private:
  /// How far the replay misses the recorded peak. The order of a repacked start is a guess, which
  /// easily makes a segment's difference.
  std::int64_t margin() const {
    auto const replayed = _recorded.simulated.peak_reserved;
    return std::max(std::abs(replayed - _log.peak_reserved.value_or(replayed)),
                    _log.start == replay_start::empty ? 0 : large_segment);
  }

  /// The recorded layout is the work of the recorded setting, so the others cannot start from it.
  std::vector<conditions> plan_trials() const {
    std::vector<conditions> trials{{.chosen = _recorded.chosen}};
    if (_log.start == replay_start::recorded) {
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
    given.version = _recorded.version;
    bool const is_known = !given.repacks && _log.forced_releases == 0;
    auto simulated = is_known ? _recorded.simulated : simulate(_log, given, _selected.store);
    auto const unlimited_peak = simulated.peak_reserved;
    if (_limit && (unlimited_peak > *_limit || _log.failed_requests > 0)) {
      given.limit = std::min(*_limit, 4 * largest_device);
      simulated = simulate(_log, given, _selected.store);
    }
    bool const is_repacked = given.repacks && _log.start != replay_start::empty;
    setting_outcome outcome{.setting = to_text(given.chosen),
                            .is_recorded = given.chosen == _recorded.chosen,
                            .is_expandable = given.chosen.expandable,
                            .model = confirmation_of(given.chosen),
                            .start = is_repacked ? replay_start::repacked : _log.start,
                            .peak_reserved_bytes = simulated.peak_reserved,
                            .peak_allocated_bytes = simulated.peak_allocated,
                            .unlimited_reserved_bytes = unlimited_peak,
                            .fits = {},
                            .retries = simulated.retries,
                            .failure = {}};
    if (_limit) outcome.fits = !simulated.first_failure;
    if (auto const& failure = simulated.first_failure) {
      outcome.failure = {std::nullopt, failure->requested, failure->allocated, failure->reserved};
      if (failure->time) outcome.failure->time_ns = _selected.trace.clock_ns(*failure->time);
    }
    return outcome;
  }

  void set_headline(pool_whatif& answer) const {
    answer.peak_reserved_bytes = _recorded.simulated.peak_reserved;
    answer.peak_allocated_bytes = _recorded.simulated.peak_allocated;
    auto const& chosen = _wanted.allocators.empty() ? _recorded.chosen : _wanted.allocators.front();
    if (chosen == _recorded.chosen && !_wanted.capacity) return;
    auto const asked =
        std::ranges::find(answer.settings, to_text(chosen), &setting_outcome::setting);
    answer.peak_reserved_bytes = asked->peak_reserved_bytes;
    answer.peak_allocated_bytes = asked->peak_allocated_bytes;
  }

  selected_trace const& _selected;
  call_log const& _log;
  trial_plan const& _wanted;
  recorded_setting _recorded;
  std::optional<std::int64_t> _limit;
};

/// Empty if nothing stands in the way.
std::string_view obstacle_in(call_log const& recorded) {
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

std::vector<pool_whatif> compare_settings(selected_trace const& selected, trial_plan const& wanted,
                                          std::string& remark) {
  std::vector<pool_whatif> answers;
  std::string_view obstacle =
      "it has no pool of PyTorch's caching allocator. That takes a PyTorch snapshot, or a "
      "profiler trace from a CUDA or ROCm device";
  for (auto const* pool : selected.pools) {
    bool const is_cached = pool->kind.allocator == allocator_kind::pytorch_caching;
    // Every pool is replayed, so that the trace has the problems that `analyze` gives it.
    auto const replayed = replay_pool(selected, *pool, {.partners = is_cached});
    if (!is_cached) continue;
    if (!pool->allocated.has_addresses) {
      obstacle = "it has no addresses, so frees cannot be matched with their allocations";
      continue;
    }
    auto const recorded = log_calls(replayed);
    if (auto const found = obstacle_in(recorded); !found.empty()) {
      obstacle = found;
      continue;
    }
    answers.push_back(comparison{selected, recorded, wanted}.of(*pool));
  }
  bool const none_is_selected = selected.pools.empty() && !selected.trace.pools.empty();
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

}  // namespace memprof::questions::whatif
