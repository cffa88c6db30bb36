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

class plan_rules {
 public:
  plan_rules(replayed_pool const& replayed, purposes& known) : _replayed{replayed}, _known{known} {}

  void apply() && {
    // Arguments, outputs and constants come first, and are held throughout.
    std::span const all{_known.lives.born};
    auto const temporaries =
        std::ranges::find(all, "temporary", [this](auto const& life) { return region_of(life); });
    name_held({all.begin(), temporaries});
    name_temporaries({temporaries, all.end()});
    if (_known.has_evidence) return;
    for (auto& life : all) life = {life.begin, life.end, life.size, life.site};
  }

 private:
  std::string_view region_of(block_life const& life) const {
    auto const& names = _replayed.trace->names;
    return names.strings[names.tensors[_replayed.table().tensor[_replayed.row(life.begin)]].region];
  }
  std::string_view name_of(block_life const& life) const {
    return _replayed.namer->name(_replayed.trace->names.sites[life.site].op);
  }

  void name_held(std::span<block_life> held) {
    for (auto& life : held) {
      life.born_in = phase::set_up;
      life.purpose =
          region_of(life) == "argument" ? argument_purpose(name_of(life)) : category::temporaries;
      if (life.purpose == category::parameters) _parameter_sizes.insert(life.size);
      if (life.purpose < category::temporaries) _known.has_evidence = true;
    }
    if (_parameter_sizes.empty()) return;
    for (auto& life : held) {
      // Beside a model that is named, an argument of another size is what it works on.
      if (life.purpose == category::unknown && !_parameter_sizes.contains(life.size))
        life.purpose = category::inputs;
    }
  }

  /// Returns where the backward pass begins.
  engine::position find_phases(std::span<block_life const> temporaries) {
    auto const last =
        std::ranges::find(temporaries | std::views::reverse, phase::backward, &block_life::born_in)
            .base();
    if (last == temporaries.begin()) return never;
    _known.has_evidence = true;
    _known.phases.push_back({0, phase::forward});
    auto const turn = turning_point(temporaries);
    if (turn == temporaries.size()) return never;
    auto const backward = temporaries[turn].begin;
    _known.phases.push_back({backward, phase::backward});
    if (last != temporaries.end() && last->begin > backward)
      _known.phases.push_back({last->begin, phase::optimizer});
    return backward;
  }

  void name_temporaries(std::span<block_life> temporaries) {
    for (auto& life : temporaries) life.born_in = operator_phase(name_of(life));
    auto const backward = find_phases(temporaries);
    for (auto& life : temporaries) {
      life.purpose = category::temporaries;
      // The compiler's own copies, and a loop's stacked values, have no transformation in their
      // name.
      if (life.born_in == phase::unknown) life.born_in = _known.phase_at(life.begin);
      if (life.born_in == phase::forward && life.end > backward)
        life.purpose = category::activations;
      if (life.born_in == phase::backward && _parameter_sizes.contains(life.size))
        life.purpose = category::gradients;
      if (name_of(life).find("rematted_computation") != std::string_view::npos)
        life.purpose = category::activations;
    }
  }

  replayed_pool const& _replayed;
  purposes& _known;
  std::set<std::int64_t> _parameter_sizes;
};

}  // namespace

void classify_plan(replayed_pool const& replayed, purposes& known) {
  plan_rules{replayed, known}.apply();
}

}  // namespace memprof::replay
