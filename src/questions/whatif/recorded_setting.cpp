#include "model/parallel.hpp"
#include "questions/whatif/simulation.hpp"

namespace memprof::questions::whatif {
namespace {

/// `from`, with one option changed to a value that people use.
std::vector<settings> neighbours(settings const& from) {
  std::vector<settings> all;
  all.emplace_back(from).expandable = true;
  for (std::int64_t parts = 2; parts <= 64; parts *= 2) {
    all.emplace_back(from).divisions.fill(parts);
  }
  // Several limits may explain a trace equally well, so the commonest come first.
  for (auto const size_mb : {128, 512, 256, 64, 32, 1024, 2048, 4096, 21, 50, 100, 200, 500}) {
    all.emplace_back(from).max_split_size = size_mb * mib;
  }
  return all;
}

/// The likeliest first, since it stands where the addresses cannot tell them apart.
std::vector<allocator_version> versions_of(call_log const& recorded) {
  using enum tie_rule;
  std::vector<allocator_version> all{
      {lowest_address}, {oldest_segment}, {oldest_block}, {lowest_address, 32}};
  if (recorded.events_name_pools) std::rotate(all.begin(), all.begin() + 1, all.end() - 1);
  if (!recorded.never_split.empty()) {
    for (auto const ties : {oldest_segment, oldest_block, lowest_address})
      all.push_back({ties, 0, true});
  }
  return all;
}

/// Where a search begins.
std::pair<settings, setting_source> first_guess(call_log const& recorded) {
  auto guess = recorded.stated ? recorded.stated->chosen : settings{};
  // Segments tell the truth: some platforms ignore the option.
  guess.expandable = recorded.is_expandable.value_or(guess.expandable);
  if (recorded.stated) return {guess, setting_source::stated};
  return {guess, guess.expandable ? setting_source::segments : setting_source::assumed};
}

/// Climbs to the setting that goes furthest before its first wrong address.
/// A wrong one stops early, so this costs little.
settings furthest_reaching(call_log const& recorded, settings best, allocator_version version,
                           std::span<settings const> suggested, model::column_store& store) {
  for (;;) {
    std::vector candidates{best};
    candidates.insert(candidates.end(), suggested.begin(), suggested.end());
    std::ranges::copy(neighbours(best), std::back_inserter(candidates));
    std::erase_if(candidates, [&](settings const& each) {
      return recorded.is_expandable && each.expandable != *recorded.is_expandable;
    });
    std::vector<std::int64_t> reach(candidates.size());
    model::on_free_threads(candidates.size(), [&](std::size_t i) {
      conditions const given{.chosen = candidates[i],
                             .version = version,
                             .repeats_forced_releases = true,
                             .stops_at_wrong_address = true};
      reach[i] = simulate(recorded, given, store).addresses_reproduced;
    });
    auto const winner = static_cast<std::size_t>(std::ranges::max_element(reach) - reach.begin());
    best = candidates[winner];
    if (winner == 0 || reach[winner] == recorded.allocs) return best;
  }
}

/// Gives `judge` what `attempt` makes of each version, until it returns false. Free threads attempt
/// the next ones meanwhile.
void try_in_turn(std::span<allocator_version const> versions, auto attempt, auto judge) {
  while (!versions.empty()) {
    std::vector<recorded_setting> tried(std::min(versions.size(), model::available_threads()));
    model::on_free_threads(tried.size(), [&](std::size_t i) { tried[i] = attempt(versions[i]); });
    if (!std::ranges::all_of(tried, judge)) return;
    versions = versions.subspan(tried.size());
  }
}

}  // namespace

recorded_setting infer_setting(call_log const& recorded, std::span<settings const> suggested,
                               model::column_store& store) {
  auto const attempt = [&](settings const& chosen, allocator_version version,
                           setting_source source) {
    return recorded_setting{
        chosen, version, source,
        simulate(recorded, {.chosen = chosen, .version = version, .repeats_forced_releases = true},
                 store)};
  };
  auto const misses = [&](recorded_setting const& tried) {
    return recorded.allocs - tried.simulated.addresses_reproduced;
  };
  auto const [guess, source] = first_guess(recorded);
  auto const versions = versions_of(recorded);
  auto plain = attempt(guess, versions.front(), source);
  // From a repacked start, nothing could match.
  bool const may_match = recorded.start != replay_start::repacked;
  if (misses(plain) > 0 && may_match) {
    try_in_turn(
        std::span{versions}.subspan(1),
        [&, first = guess, from = source](allocator_version version) {
          return attempt(first, version, from);
        },
        [&](recorded_setting const& other) {
          // A few lucky addresses are no evidence.
          if (2 * misses(other) <= misses(plain)) plain = other;
          return misses(plain) > 0;
        });
  }
  if (misses(plain) == 0 && source == setting_source::assumed && recorded.allocs > 0)
    plain.source = setting_source::addresses;
  if (misses(plain) == 0 || !may_match) return plain;

  // A program can change its setting as it runs, so even a stated one may be wrong.
  auto best = plain;
  auto const climb = [&, first = guess](allocator_version version) {
    auto const found = furthest_reaching(recorded, first, version, suggested, store);
    return found == first ? plain : attempt(found, version, setting_source::addresses);
  };
  try_in_turn(versions, climb, [&](recorded_setting const& other) {
    if (10 * misses(other) <= misses(plain) && misses(other) < misses(best)) best = other;
    return misses(best) > 0;
  });
  return best;
}

}  // namespace memprof::questions::whatif
