#include "replay/purpose/rules.hpp"

#include <ranges>

namespace memprof::replay {
namespace {

category suggested_by(hint suggests) {
  switch (suggests) {
    case hint::constructor:
    case hint::parameters: return category::parameters;
    case hint::loading: return category::inputs;
    case hint::optimizer: return category::optimizer;
    case hint::scratch: return category::temporaries;
    case hint::kv_cache: return category::kv_cache;
    case hint::communication: return category::communication;
    case hint::none: break;
  }
  return category::unknown;
}

/// For a block that is left at the dump, and whose allocation the history lacks.
category by_stack_alone(site_cues const& cues) {
  if (cues.suggests != hint::none) return suggested_by(cues.suggests);
  if (cues.does == work::optimizer) return category::optimizer;
  if (cues.does == work::backward) return category::gradients;
  return cues.does == work::forward ? category::activations : category::unknown;
}

class lifetime_rules {
 public:
  explicit lifetime_rules(evidence const& found) : _found{found} {}

  /// From the last stage to the first, since each is judged by what follows it.
  void apply() && {
    for (auto const& each : _found.stages | std::views::reverse) {
      _found.replayed.store->pace();
      if (each.does == work::backward) {
        in_backward(each);
      } else if (each.does == work::optimizer) {
        in_optimizer(each);
      } else if (each.is_call() || each.during == phase::forward) {
        in_forward(each);
      } else {
        in_gap(each);
      }
      if (each.is_turn()) _backward = each.does == work::backward ? each.begin : never;
      if (each.is_call() || each.does == work::backward) _next_pass = each.begin;
      _next = each.begin;
    }
  }

 private:
  void in_backward(stage const& pass) const {
    auto after_recomputing = pass.end;
    for (auto& life : _found.born_in(pass) | std::views::reverse) {
      auto const& cues = _found.of(life);
      bool const outlives = life.end >= pass.end;
      life.purpose = suggested_by(cues.suggests);
      if (cues.suggests == hint::optimizer) {
        if (!outlives) life.purpose = category::temporaries;
      } else if (cues.in_module && life.purpose == category::unknown) {
        life.purpose =
            life.end >= after_recomputing ? category::activations : category::temporaries;
      } else if (life.purpose == category::unknown && !outlives) {
        life.purpose = category::temporaries;
      } else if (outlives && !pass.has_failed && cues.suggests != hint::scratch) {
        // FSDP's collectives make them too. What `create_graph` leaves, a second pass frees.
        life.purpose = _found.ends_in(life, work::backward) && cues.suggests == hint::none
                           ? category::activations
                           : category::gradients;
      }
      if (!cues.in_module) after_recomputing = life.begin;
    }
  }

  void in_optimizer(stage const& step) const {
    auto const born = _found.born_in(step);
    auto const is_state = [&](block_life const& life) {
      return _found.of(life).suggests == hint::optimizer;
    };
    // In a step that was cut short, its temporaries are left too.
    bool const goes_by_stack =
        step.has_failed && (std::ranges::any_of(born, is_state) || follows_a_step(step));
    for (auto& life : born) {
      bool const lasts = life.end >= step.end && (!goes_by_stack || is_state(life));
      life.purpose = lasts ? category::optimizer : category::temporaries;
      if (_found.of(life).suggests == hint::communication) life.purpose = category::communication;
    }
  }

  bool follows_a_step(stage const& step) const { return _first_step != &step; }

  void in_forward(stage const& part) const {
    auto const born = _found.born_in(part);
    auto closing = part.has_failed ? part.end : _next;
    if (part.during == phase::forward)
      closing = part.feeds_backward ? _backward : born.back().begin + 1;
    for (auto& life : born) {
      auto const suggests = _found.of(life).suggests;
      life.purpose = suggested_by(suggests);
      bool const is_kept = life.end >= closing;
      // A forward pass may build small modules of its own, such as a loss.
      bool const is_weak = life.purpose == category::unknown ||
                           (life.purpose == category::parameters && life.end != never);
      if (is_weak) life.purpose = is_kept ? category::activations : category::temporaries;
    }
  }

  void in_gap(stage const& gap) const {
    for (auto& life : _found.born_in(gap)) {
      auto const suggests = _found.of(life).suggests;
      life.purpose = suggested_by(suggests);
      bool const is_weak = life.purpose == category::unknown || suggests == hint::constructor;
      if (is_weak && life.end < _next_pass) life.purpose = category::temporaries;
      // Such as their copies in 32 bits.
      if (is_weak && gap.during == phase::optimizer && life.end >= _next && life.size > 512)
        life.purpose = category::gradients;
    }
  }

  evidence const& _found;
  stage const* _first_step = std::ranges::find(_found.stages, work::optimizer, &stage::does);
  engine::position _next = never;
  engine::position _next_pass = never;
  engine::position _backward = never;  ///< Where the next turn begins, if that is a backward pass.
};

/// cuBLAS keeps one for each thread. Without C++ frames, only the size tells.
void find_workspaces(evidence const& found) {
  if (found.replayed.pool->kind.allocator != allocator_kind::pytorch_caching) return;
  auto const* const first_pass = std::ranges::find(found.stages, work::backward, &stage::does);
  bool const trains = first_pass != found.stages.end();
  auto const before =
      std::span{found.lives.born}.first(trains ? first_pass->first : found.lives.born.size());
  std::vector<block_life*> kept;
  for (auto& life : before) {
    if (life.end == never && is_workspace_size(life.size) && life.born_in != phase::set_up &&
        (life.purpose == category::activations || life.purpose == category::temporaries) &&
        std::ranges::none_of(kept, [&](auto* known) { return known->size == life.size; }))
      kept.push_back(&life);
  }
  for (auto* life : kept) {
    life->purpose = category::temporaries;
    if (!trains) continue;
    auto const born = found.born_in(*first_pass);
    auto const twin = std::ranges::find_if(
        born, [&](auto const& each) { return each.end == never && each.size == life->size; });
    if (twin != born.end()) twin->purpose = category::temporaries;
  }
}

}  // namespace

void classify_by_lifetime(evidence const& found) {
  for (auto& life : found.lives.older) life.purpose = by_stack_alone(found.of(life));
  if (found.stages.empty()) {
    for (auto& life : found.lives.born) life.purpose = by_stack_alone(found.of(life));
    return;
  }
  lifetime_rules{found}.apply();
  find_workspaces(found);
}

}  // namespace memprof::replay
