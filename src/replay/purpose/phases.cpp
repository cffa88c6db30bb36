#include "replay/purpose/size_counts.hpp"
#include "replay/purpose/stages.hpp"
#include "replay/replayed_pool.hpp"

#include <map>
#include <ranges>
#include <set>

namespace memprof::replay {
namespace {

/// Calls `visit` with the stages before each turn, and with that turn, which is null at the end.
void for_each_cycle(std::span<stage> all, auto visit) {
  while (!all.empty()) {
    auto const turn = std::ranges::find_if(all, &stage::is_turn);
    auto const before = static_cast<std::size_t>(turn - all.begin());
    visit(all.first(before), turn == all.end() ? nullptr : &*turn);
    all = all.subspan(std::min(all.size(), before + 1));
  }
}

/// The first of its blocks that a backward pass frees, or else their count.
std::size_t first_saved(evidence const& found, stage const& some) {
  auto const born = found.born_in(some);
  auto const is_saved = [&](block_life const& life) {
    return life.end >= some.end && found.ends_in(life, work::backward);
  };
  return static_cast<std::size_t>(std::ranges::find_if(born, is_saved) - born.begin());
}

/// Without stacks or without modules, a call of the model shows by its operators, or by what it
/// saves for the backward pass.
void reveal_calls(evidence& found) {
  auto& all = found.stages;
  for (std::size_t i = 0; i + 1 < all.size(); ++i) {  // A closure, inside an optimizer's span.
    if (all[i].does == work::optimizer && all[i + 1].does == work::backward &&
        first_saved(found, all[i]) < all[i].last - all[i].first)
      all[i].does = work::other;
  }
  model::column<stage> split{all.store()};
  auto const add = [&](stage part, std::size_t first, std::size_t last, work does) {
    if (first == last) return;
    if (part.first + last < part.last) part.end = found.lives.born[part.first + last].begin;
    split.push_back({found.lives.born[part.first + first].begin, part.end, part.first + first,
                     part.first + last, 0, does, phase::unknown, false, part.has_failed});
  };
  for_each_cycle(all, [&](std::span<stage> cycle, stage const* turn) {
    bool const has_call = std::ranges::any_of(cycle, &stage::is_call);
    for (auto const& each : cycle) {
      auto const born = found.born_in(each);
      if (has_call && (each.is_call() || found.of(born.front()).has_python)) {
        split.push_back(each);
        continue;
      }
      auto const layer =
          std::ranges::find_if(born, [&](auto const& life) { return found.of(life).runs_a_layer; });
      auto const saved = turn ? first_saved(found, each) : born.size();
      auto const call = std::min(saved, static_cast<std::size_t>(layer - born.begin()));
      // A training pass saves something early on, so a long lead is an evaluation.
      auto const training =
          saved < born.size() && saved - call > born.size() - saved ? saved : call;
      add(each, 0, call, work::other);
      add(each, call, training, work::forward);
      add(each, training, born.size(), work::forward);
    }
    if (turn) split.push_back(*turn);
  });
  all = std::move(split);
}

class phase_finder {
 public:
  explicit phase_finder(evidence& found)
      : _found{found}, _is_set_up{found.replayed.start_bytes == 0} {}

  void find() && {
    for_each_cycle(_found.stages, [this](auto cycle, stage* turn) { name_training(cycle, turn); });
    for_each_cycle(_found.stages, [this](auto cycle, stage* turn) { name_the_rest(cycle, turn); });
  }

 private:
  void name_training(std::span<stage> cycle, stage* turn) {
    if (!turn) return;
    bool const is_backward = turn->does == work::backward;
    turn->during = is_backward ? phase::backward : phase::optimizer;
    if (!is_backward) return;
    auto first = std::ranges::find_if(cycle, [&](stage const& each) {
      return each.is_call() && first_saved(_found, each) < each.last - each.first;
    });
    if (first == cycle.end()) {  // The graph was kept, or the pass failed at once.
      first = std::ranges::find_if(cycle | std::views::reverse, &stage::is_call).base();
      if (first == cycle.begin()) return;
      --first;
    }
    ++_training_cycles;
    _training_callers.insert(first->caller);
    for (auto& each : std::span{first, cycle.end()}) {
      each.during = phase::forward;
      each.feeds_backward = true;
    }
    if (!_trained) _trained = &*first;
    std::set<std::uint32_t> before;
    for (auto const& each : std::span{cycle.begin(), first}) {
      if (each.is_call() && before.insert(each.caller).second) ++_cycles_with[each.caller];
    }
  }

  /// As a pass does that records a graph. Others keep only an output, and a cache of one size.
  bool keeps_a_graph(stage const& call) const {
    auto const born = _found.born_in(call);
    std::int64_t kept = 0;
    std::int64_t kept_bytes = 0;
    std::int64_t largest_kept = 0;
    std::int64_t largest_freed = 0;
    size_counts kept_sizes;
    for (auto const& life : born) {
      if (_found.of(life).in_checkpoint) return true;
      if (life.end <= born.back().begin) {
        largest_freed = std::max(largest_freed, life.size);
      } else if (_found.of(life).suggests == hint::none) {
        ++kept;
        kept_bytes += life.size;
        largest_kept = std::max(largest_kept, life.size);
        kept_sizes.add(life.size);
      }
    }
    bool const piles_up =
        std::ranges::count_if(kept_sizes, [](auto each) { return each.second >= 3; }) >= 2 &&
        (kept_bytes - largest_kept) / 2 > largest_freed;
    return kept >= 6 && (4 * kept > std::ssize(born) || piles_up);
  }

  /// For a call that was cut short: by the share that a call that trained kept, or else by the
  /// small statistics of its norms.
  bool frees_what_a_graph_keeps(stage const& call) const {
    auto const born = _found.born_in(call);
    auto const is_freed = [&](block_life const& life) { return life.end < born.back().begin + 4; };
    auto const largest = std::ranges::max(born, {}, &block_life::size).size;
    auto const small = [&](bool freed) {
      return std::ranges::count_if(born, [&](auto const& life) {
        return life.size < largest / 256 && is_freed(life) == freed;
      });
    };
    if (!_trained) return small(true) >= 2 && small(false) == 0;
    auto const saved = std::ranges::count_if(
        _found.born_in(*_trained), [&](auto const& life) { return life.end >= _trained->end; });
    auto const kept = std::ssize(born) - std::ranges::count_if(born, is_freed);
    return 4 * kept * std::ssize(_found.born_in(*_trained)) < 3 * saved * std::ssize(born);
  }

  /// For a call whose blocks no backward pass frees.
  phase phase_of_call(stage const& call, bool precedes_training, stage const* call_before) const {
    bool const is_brief = call.last - call.first < 24;
    if (is_brief && call_before) return call_before->during;  // Its loss.

    if (_found.of(_found.born_in(call).front()).names_evaluation) return phase::evaluation;
    if (keeps_a_graph(call)) return phase::forward;

    bool is_part_of_a_step = false;
    if (precedes_training) {  // Such as a frozen encoder.
      auto const seen = _cycles_with.find(call.caller);
      is_part_of_a_step = seen != _cycles_with.end() &&
                          seen->second > std::max<std::int64_t>(1, _training_cycles / 2);
    } else {
      is_part_of_a_step = call.has_failed && call_before == nullptr &&
                          !frees_what_a_graph_keeps(call) &&
                          (is_brief || _training_callers.contains(call.caller));
    }
    return is_part_of_a_step ? phase::forward : phase::evaluation;
  }

  bool builds_the_model(stage const& gap) const {
    return std::ranges::any_of(_found.born_in(gap), [&](block_life const& life) {
      auto const suggests = _found.of(life).suggests;
      return suggests == hint::parameters || suggests == hint::optimizer;
    });
  }

  void name_the_rest(std::span<stage> cycle, stage const* turn) {
    bool const trains = !cycle.empty() && cycle.back().during == phase::forward;
    stage const* call = nullptr;
    for (auto& each : cycle) {
      if (each.during != phase::unknown) break;
      if (each.is_call()) {
        each.during = phase_of_call(each, trains, call);
        call = &each;
        _is_set_up = false;
      } else if (!_has_turned && (_is_set_up || ((trains || !call) && builds_the_model(each)))) {
        each.during = phase::set_up;
      } else if (call) {
        each.during = call->during;  // Its loss, or its metrics.
      } else if (turn && turn->does == work::optimizer && cycle.size() == 1) {
        each.during = phase::optimizer;  // Such as clipping.
      } else {
        each.during = phase::between_steps;
      }
    }
    _has_turned = true;
  }

  evidence& _found;
  bool _is_set_up;
  bool _has_turned = false;
  stage const* _trained = nullptr;  ///< The first call that a backward pass follows.
  std::int64_t _training_cycles = 0;
  std::set<std::uint32_t> _training_callers;
  std::map<std::uint32_t, std::int64_t>
      _cycles_with;  ///< By the caller of a call that saves nothing.
};

}  // namespace

void find_phases(evidence& found) {
  reveal_calls(found);
  phase_finder{found}.find();
  for (auto const& each : found.stages) {
    for (auto& life : found.born_in(each)) life.born_in = each.during;
  }
}

}  // namespace memprof::replay
