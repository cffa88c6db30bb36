#include "replay/purpose/rules.hpp"

#include <ranges>
#include <set>

#include "replay/sites/jax_names.hpp"

namespace memprof::replay {
namespace {

/// The compiler mixes the passes a little. This is the index that parts most of their bytes.
std::size_t turning_point(std::span<block_life const> born) {
  std::size_t best = 0;
  std::int64_t lead = 0;
  std::int64_t best_lead = 0;
  for (std::size_t i = 0; i < born.size(); ++i) {
    if (born[i].born_in == phase::forward) lead += born[i].size;
    if (born[i].born_in == phase::backward) lead -= born[i].size;
    if (lead > best_lead) std::tie(best, best_lead) = std::pair{i + 1, lead};
  }
  return best;
}

}  // namespace

void classify_plan(replayed_pool const& replayed, purposes& known) {
  auto const& names = replayed.trace->names;
  auto const& namer = *replayed.namer;
  auto const region_of = [&](block_life const& life) {
    return names.strings[names.tensors[replayed.table().tensor[replayed.row(life.begin)]].region];
  };
  auto const name_of = [&](block_life const& life) {
    return namer.name(names.sites[life.site].op);
  };
  std::span const all{known.lives.born};
  // Arguments, outputs and constants come first, and are held throughout.
  auto const held =
      static_cast<std::size_t>(std::ranges::find(all, "temporary", region_of) - all.begin());
  auto const temporaries = all.subspan(held);

  std::set<std::int64_t> parameter_sizes;
  for (auto& life : all.first(held)) {
    life.born_in = phase::set_up;
    life.purpose =
        region_of(life) == "argument" ? argument_purpose(name_of(life)) : category::temporaries;
    if (life.purpose == category::parameters) parameter_sizes.insert(life.size);
    known.has_evidence = known.has_evidence || (life.purpose != category::unknown &&
                                                life.purpose != category::temporaries);
  }
  for (auto& life : all.first(held)) {
    // Beside a model that is named, a small argument that is not is what it works on.
    if (life.purpose == category::unknown && !parameter_sizes.empty() &&
        !parameter_sizes.contains(life.size))
      life.purpose = category::inputs;
  }
  for (auto& life : temporaries) life.born_in = operator_phase(name_of(life));

  auto const turn = turning_point(temporaries);
  auto const last_backward =
      std::ranges::find(temporaries | std::views::reverse, phase::backward, &block_life::born_in)
          .base();
  bool const trains = last_backward != temporaries.begin();
  auto const backward = trains && turn < temporaries.size() ? temporaries[turn].begin : never;
  auto const update = trains && last_backward != temporaries.end() ? last_backward->begin : never;
  known.has_evidence = known.has_evidence || trains;
  if (trains) known.phases.push_back({0, phase::forward});
  if (backward != never) known.phases.push_back({backward, phase::backward});
  if (update != never && update > backward) known.phases.push_back({update, phase::optimizer});

  for (auto& life : temporaries) {
    life.purpose = category::temporaries;
    // The compiler's own copies, and a loop's stacked values, have no transformation in their name.
    if (life.born_in == phase::unknown) life.born_in = known.phase_at(life.begin);
    if (life.born_in == phase::forward && life.end > backward) life.purpose = category::activations;
    if (life.born_in == phase::backward && parameter_sizes.contains(life.size))
      life.purpose = category::gradients;
    if (name_of(life).find("rematted_computation") != std::string_view::npos)
      life.purpose = category::activations;
  }
  if (known.has_evidence) return;
  for (auto& life : all) life = {life.begin, life.end, life.size, life.site};
}

}  // namespace memprof::replay
