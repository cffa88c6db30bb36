#include <tbb/parallel_for.h>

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

/// Climbs to the setting that goes furthest before its first wrong address.
/// A wrong one stops early, so this costs little.
settings furthest_reaching(call_log const& recorded, settings best,
                           std::span<settings const> suggested, model::column_store& store) {
  for (;;) {
    std::vector candidates{best};
    candidates.insert(candidates.end(), suggested.begin(), suggested.end());
    std::ranges::copy(neighbours(best), std::back_inserter(candidates));
    std::erase_if(candidates, [&](settings const& each) {
      return recorded.is_expandable && each.expandable != *recorded.is_expandable;
    });
    std::vector<std::int64_t> reach(candidates.size());
    tbb::parallel_for(std::size_t{0}, candidates.size(), [&](std::size_t i) {
      conditions const given{
          .chosen = candidates[i], .repeats_forced_releases = true, .stops_at_wrong_address = true};
      reach[i] = simulate(recorded, given, store).addresses_reproduced;
    });
    auto const winner = static_cast<std::size_t>(std::ranges::max_element(reach) - reach.begin());
    best = candidates[winner];
    if (winner == 0 || reach[winner] == recorded.allocs) return best;
  }
}

}  // namespace

recorded_setting infer_setting(call_log const& recorded, std::span<settings const> suggested,
                               model::column_store& store) {
  auto const attempt = [&](settings const& chosen, setting_source source) {
    return recorded_setting{
        chosen, source,
        simulate(recorded, {.chosen = chosen, .repeats_forced_releases = true}, store)};
  };
  auto const misses = [&](recorded_setting const& tried) {
    return recorded.allocs - tried.simulated.addresses_reproduced;
  };
  bool const expandable = recorded.is_expandable.value_or(false);
  auto plain = attempt({.expandable = expandable},
                       expandable ? setting_source::segments : setting_source::assumed);
  if (misses(plain) == 0) {
    if (!expandable && recorded.allocs > 0) plain.source = setting_source::addresses;
    return plain;
  }
  if (recorded.start == replay_start::repacked) return plain;  // No setting could match.

  auto const found = furthest_reaching(recorded, plain.chosen, suggested, store);
  if (found == plain.chosen) return plain;
  // A few lucky addresses are no evidence.
  auto const other = attempt(found, setting_source::addresses);
  return 10 * misses(other) <= misses(plain) ? other : plain;
}

}  // namespace memprof::questions::whatif
