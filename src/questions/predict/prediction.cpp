#include "questions/predict/prediction.hpp"

#include <fmt/ranges.h>

#include "questions/predict/changes.hpp"
#include "questions/predict/timeline.hpp"
#include "replay/purpose/split.hpp"

namespace memprof::questions::predict {
namespace {

layer_choice layers_for(run const& changed, std::string const& pattern, std::string_view flag) {
  if (auto chosen = choose_layers(changed, pattern); chosen.count > 0) return chosen;
  throw usage_error{
      fmt::format("{} finds no layer {} in a forward pass that trains; `live --by layer` lists "
                  "them, and a profiler trace needs with_stack=True",
                  flag, pattern == "all" ? "that repeats" : "like '" + pattern + "'")};
}

estimate with_margin(run const& changed, estimate peak) {
  peak = {std::min(peak.low, peak.best), peak.best, std::max(peak.high, peak.best)};
  return {peak.low - estimate::bytes(static_cast<double>(peak.low) * changed.margin), peak.best,
          peak.high + estimate::bytes(static_cast<double>(peak.high) * changed.margin)};
}

/// A lower limit makes the allocator give back its cache at other moments, which may help or harm.
/// So several stand for an order that is not quite the real one.
bool always_runs_within(run const& changed, timeline const& events, std::int64_t limit) {
  auto const share = estimate::bytes(static_cast<double>(limit) * changed.reserved_margin);
  // Memory comes in segments, so in a small run a few of them are the greater doubt.
  auto const held_back =
      share == 0 ? 0 : std::min(limit, std::max(share, 4 * caching::large_segment));
  auto const tries = held_back == 0 ? 0 : 4;
  for (auto each = tries; each >= 0; --each) {
    auto const lower = limit - held_back * each / std::max(tries, 1);
    if (!events.runs_within(lower, &estimate::high) || !events.runs_within(lower, &estimate::best))
      return false;
  }
  return true;
}

/// Yes only if the highest sizes fit.
std::optional<bool> judge(run const& changed, timeline const& events, estimate peak,
                          std::int64_t limit) {
  if (peak.low > limit) return false;
  if (changed.is_lower_bound || changed.keeps_growing) return std::nullopt;
  if (peak.high <= limit && (!changed.is_cached() || always_runs_within(changed, events, limit)))
    return true;
  if (changed.is_cached() && changed.reserved_margin == 0 &&
      !events.runs_within(limit, &estimate::best) && !events.runs_within(limit, &estimate::low))
    return false;
  return std::nullopt;
}

estimated_need need_of(run const& changed, timeline const& events,
                       std::optional<std::int64_t> limit) {
  auto const peak = with_margin(changed, events.peak());
  estimated_need need{peak.best, peak.low, peak.high, std::nullopt, std::nullopt};
  if (changed.is_lower_bound) {
    need.high_bytes.reset();
  } else if (changed.is_cached() && changed.tells_reserved) {
    need.peak_reserved_bytes = events.reserved();
  }
  if (limit) need.fits = judge(changed, events, peak, *limit);
  return need;
}

purpose_split split_at(run const& changed, tick at) {
  category_bytes bytes{};
  for (auto const& each : changed.tensors) {
    auto& sum = bytes[static_cast<std::size_t>(each.purpose)];
    if (each.is_live(at)) sum = std::min(sum + each.size.best, 8 * whatif::largest_device);
  }
  auto const around = std::ranges::upper_bound(changed.passes, at, {}, &pass::end);
  return {around == changed.passes.end() || at < around->begin ? phase::unknown : around->during,
          false, rows_of_categories(bytes)};
}

std::string in_words(run_changes const& changes) {
  std::vector<std::string> parts;
  if (changes.micro_batches > 1)
    parts.push_back(fmt::format("each batch split into {}", changes.micro_batches));
  if (!changes.recompute.empty()) {
    auto const which = changes.recompute == "all" ? "the repeated layers" : changes.recompute;
    parts.push_back(changes.recomputed_layers > 0 ? fmt::format("the first {} of {} recomputed",
                                                                changes.recomputed_layers, which)
                                                  : which + " recomputed");
  }
  if (changes.optimizer)
    parts.emplace_back(
        name_among(*changes.optimizer, "plain SGD", "SGD with momentum", "AdamW", "fused AdamW"));
  if (changes.autocast) parts.emplace_back("autocast");
  if (changes.shards > 1) parts.push_back(fmt::format("FSDP2 over {} ranks", changes.shards));
  if (!changes.allocator.empty()) parts.push_back(changes.allocator);
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

room room_for(run const& changed, std::optional<std::int64_t> capacity,
              std::optional<std::int64_t> headroom) {
  if (!capacity && !headroom && changed.limit_at_failure)
    return {changed.limit_at_failure, std::nullopt};
  if (!capacity) capacity = changed.capacity;
  if (!capacity) return {};
  constexpr std::int64_t gib = std::int64_t{1} << 30;
  // No card is smaller, so a smaller capacity is a limit on the allocator itself.
  bool const is_a_card = changed.origin.kind.is_gpu() && *capacity >= 2 * gib;
  if (!headroom)
    headroom = is_a_card ? std::min(*capacity / 8, changed.communicates ? 2 * gib : gib) : 0;
  if (*headroom >= *capacity) throw usage_error{"--headroom leaves nothing of the capacity"};
  return {*capacity - *headroom, headroom};
}

bool needs_layers(run_changes const& changes) {
  return !changes.recompute.empty() || changes.shards > 1;
}

run with_changes(run changed, run_changes const& changes) {
  if (!changes.allocator.empty()) {
    if (!changed.is_cached())
      throw usage_error{"--allocator applies only to PyTorch's caching allocator, on a GPU"};
    changed.allocator = whatif::parse_settings(changes.allocator);
  }
  if (changes.optimizer) use_optimizer(changed, *changes.optimizer);

  if (changes.micro_batches > 1) accumulate(changed, changes.micro_batches);
  if (changes.autocast) use_autocast(changed);
  // Sharding finds each layer's part of the backward pass by what it saves, which recomputing
  // hides.
  if (changes.shards > 1)
    shard(changed, layers_for(changed, "all", "--fully-shard"), changes.shards);
  if (changes.recompute.empty()) return changed;
  auto const chosen = layers_for(changed, changes.recompute, "--recompute");
  if (changes.recomputed_layers > chosen.count)
    throw usage_error{fmt::format("--layers: there are only {}", chosen.count)};
  recompute(changed, chosen, changes.recomputed_layers);
  changed.caveats.push_back(fmt::format("It found {} to recompute, named like {}.",
                                        format_count(chosen.count, "layer"),
                                        for_terminal(chosen.name)));
  return changed;
}

std::optional<bool> fits(run const& changed, std::int64_t limit) {
  timeline const events{changed};
  return judge(changed, events, with_margin(changed, events.peak()), limit);
}

estimated_need need_of(run const& changed, std::optional<std::int64_t> limit) {
  return need_of(changed, timeline{changed}, limit);
}

prediction describe(run const& changed, run_changes const& changes, room const& given) {
  timeline const events{changed};
  prediction made;
  static_cast<estimated_need&>(made) = need_of(changed, events, given.limit);
  made.pool = changed.origin;
  made.changes = in_words(changes);
  if (made.changes.empty() && changed.is_as_recorded && given.limit &&
      given.limit <= changed.limit_at_failure)
    made.fits = false;

  made.recorded_peak_bytes = changed.recorded_peak;
  made.purpose = split_at(changed, events.peak_at());
  made.phases = events.phase_peaks();
  made.limit_bytes = given.limit;
  made.headroom_bytes = given.headroom;
  made.caveats = changed.caveats;
  if (auto const unknown = made.purpose.bytes_of(category::unknown);
      unknown > made.peak_bytes / 20) {
    made.caveats.push_back(
        fmt::format("Nothing tells what {} of the peak is for, so it is taken to stay as it is.",
                    format_bytes(unknown)));
  }
  return made;
}

}  // namespace memprof::questions::predict
