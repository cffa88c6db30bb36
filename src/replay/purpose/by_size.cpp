#include "replay/purpose/rules.hpp"

#include <ranges>

#include "replay/purpose/size_counts.hpp"

namespace memprof::replay {
namespace {

/// How many blocks of a parameter's size an optimizer keeps.
struct state_copies {
  std::int64_t least = 0;
  std::int64_t most = 2;
};

state_copies copies_by_name(std::string_view optimizer) {
  auto const has = [optimizer](std::string_view part) {
    return optimizer.find(part) != std::string_view::npos;
  };
  if (has("8bit")) return {0, 0};
  if (has("Adam")) return {2, 2};
  return {0, has("SGD") || has("Lion") || has("Adagrad") ? 1 : 2};
}

/// Each gradient has a parameter of its size, and further lasting blocks of it are optimizer state.
class size_rules {
 public:
  size_rules(evidence const& found, purposes& known)
      : _found{found}, _known{known}, _copies{copies_by_name(optimizer_of(*found.replayed.trace))} {
    stage const* before = nullptr;
    for (auto const& each : found.stages) {
      if (each.does == work::optimizer) _last_step = &each;
      // A history that wrapped around may begin in the middle of a pass.
      if (each.does == work::backward && before) _passes.push_back(&each);
      before = &each;
    }
  }

  void apply() && {
    if (!_passes.empty()) {
      count_gradients();
      collect_lasting();
      if (_passes.back()->has_failed) judge_failed_pass(*_passes.back());
      if (!divide_flat_gradients() && adds_in_place()) count_gradients_in_place();
      name_older_gradients();
      name_parameters();
      name_optimizer_state();
      name_frozen_parameters();
      divide_unlisted();
    }
    for (auto const& pass : _found.stages) {
      if (pass.does == work::backward && pass.has_failed) name_rest(_found.born_in(pass));
    }
    name_older_workspaces();
  }

 private:
  static void name_rest(std::span<block_life> born) {
    for (auto& life : born) {
      if (life.purpose == category::unknown) life.purpose = category::temporaries;
    }
  }

  size_counts count_live(category what, engine::position at) const {
    size_counts counts;
    _found.lives.for_each_live(at, [&](block_life const& life) {
      if (life.purpose == what) counts.add(life.size);
    });
    return counts;
  }

  bool leaves_gradients(stage const* pass) const {
    return std::ranges::count(_found.born_in(*pass), category::gradients, &block_life::purpose) > 0;
  }

  void count_gradients_after(stage const& pass) {
    auto const held = count_live(category::gradients, pass.end - 1);
    _gradients.raise_to(held);
    _gradient_bytes = std::max(_gradient_bytes, held.bytes());
  }

  /// Two passes in a row cover two models that take turns, and the last covers unfreezing.
  void count_gradients() {
    auto leaving =
        _passes | std::views::filter([this](auto* pass) { return leaves_gradients(pass); });
    _first = leaving.empty() ? _passes.front() : leaving.front();
    if (!leaving.empty()) {
      for (auto const* pass : leaving | std::views::take(2)) count_gradients_after(*pass);
      count_gradients_after(*leaving.back());
    }
  }

  void collect_lasting() {
    auto const collect = [&](block_life& life) {
      if (life.end < _first->end || life.born_in == phase::backward) return;
      if (life.purpose == category::unknown) _lasting.push_back(&life);
      if (life.purpose == category::parameters) _parameters.add(life.size);
    };
    std::ranges::for_each(_found.lives.older, collect);
    std::ranges::for_each(std::span{_found.lives.born}.first(_first->first), collect);
    std::ranges::stable_sort(_lasting, std::greater{}, &block_life::end);
  }

  /// What it leaves are gradients only as far as there are parameters for them.
  void judge_failed_pass(stage const& pass) {
    auto room = _gradients;
    if (room.bytes() == 0) {
      room = _parameters;
      for (auto const* life : _lasting) room.add(life->size);
    }
    for (auto const& [size, count] : count_live(category::gradients, pass.end - 1))
      room.add(size, -count);
    for (auto& life : _found.born_in(pass)) {
      if (life.purpose == category::unknown && room.take(life.size))
        life.purpose = category::gradients;
    }
    count_gradients_after(pass);
  }

  /// FSDP2 reduces a layer's gradients into one block, but keeps parameters and state apart. If
  /// the older blocks divide so that the totals agree, those sizes stand for the gradients'.
  bool divide_flat_gradients() {
    size_counts lasting;
    for (auto const* life : _lasting) lasting.add(life->size);
    std::int64_t matched = 0;
    for (auto const& [size, count] : _gradients)
      matched += size * std::min(count, lasting[size] + _parameters[size]);
    if (_copies.least == 0 || matched >= _gradient_bytes / 2) return false;
    size_counts shards;
    for (auto const& [size, count] : lasting) shards.add(size, count / (1 + _copies.least));
    if (std::abs(shards.bytes() - _gradient_bytes) > _gradient_bytes / 20) return false;
    _gradients.raise_to(shards);
    return true;
  }

  /// Gradients that are older than the recording and are added to are never born.
  bool adds_in_place() const {
    auto const has_gradient = [&](block_life const* life) { return _gradients[life->size] > 0; };
    std::int64_t matched = 0;
    for (auto const& [size, count] : _gradients) matched += std::min(count, _parameters[size]);
    return !_first->has_failed &&
           20 * (matched + std::ranges::count_if(_lasting, has_gradient)) < std::ssize(_lasting);
  }

  /// Each is still computed in a block of its own first.
  void count_gradients_in_place() {
    size_counts made;
    for (auto const& life : _found.born_in(*_first)) made.add(life.size);
    auto lasting = count_live(category::optimizer, _first->end);
    for (auto const* life : _lasting) lasting.add(life->size);
    auto const divisible_bytes = [&](std::int64_t copies) {
      std::int64_t sum = 0;
      for (auto const& [size, count] : lasting)
        sum += made[size] > 0 && count % copies == 0 ? size * count : 0;
      return sum;
    };
    bool const state_is_older =
        _last_step == nullptr ||
        count_live(category::optimizer, _last_step->end - 1).bytes() == 0 ||
        std::ranges::any_of(_lasting,
                            [&](auto* life) { return _found.ends_in(*life, work::optimizer); }) ||
        count_live(category::optimizer, _first->end).bytes() > 0;
    auto copies = 2 + (state_is_older ? _copies.most : 0);
    for (auto fewer = copies - 1; state_is_older && fewer >= 2 + _copies.least; --fewer) {
      if (divisible_bytes(fewer) > divisible_bytes(copies)) copies = fewer;
    }
    for (auto const& [size, count] : lasting) {
      auto const parameters = _parameters[size] > 0 ? _parameters[size] : count / copies;
      _in_place.add(size, std::min(parameters, made[size]));
    }
    _gradients.raise_to(_in_place);
  }

  /// Those of the last step before the recording, until `zero_grad`.
  void name_older_gradients() {
    auto left = _gradients;
    for (auto& life : _found.lives.older) {
      if (life.purpose != category::unknown || life.end >= _passes.back()->begin) continue;
      auto const* const around = _found.stage_at(life.end);
      if ((!around || !around->is_turn()) && left.take(life.size)) guess(life, category::gradients);
    }
  }

  void guess(block_life& life, category what) {
    life.purpose = what;
    _known.guesses_older = _known.guesses_older || life.is_older();
  }

  void guess_each(category what, auto fits) {
    for (auto* life : _lasting) {
      if (life->purpose == category::unknown && fits(*life)) guess(*life, what);
    }
  }

  void name_parameters() {
    auto wanted = _gradients;
    for (auto const& [size, count] : _parameters) wanted.add(size, -count);
    // Padding makes whole blocks differ, so if the totals agree, none is missing.
    bool const is_padded = _found.replayed.pool->sizes == model::size_meaning::whole_blocks;
    if (is_padded && std::abs(_parameters.bytes() - _gradient_bytes) < _gradient_bytes / 10)
      wanted = {};
    bool const is_named = !_found.replayed.pool->named_tensors.empty();
    if (is_named)
      std::erase_if(_lasting, [](block_life const* life) { return life->end == never; });
    guess_each(category::parameters,
               [&](block_life const& life) { return wanted.take(life.size); });
    // A large block that was not split may exceed its tensor by up to that much.
    constexpr std::int64_t slack = 1 << 20;
    if (is_padded) {
      guess_each(category::parameters, [&](block_life const& life) {
        return !life.is_older() && life.size > slack && life.end == never &&
               wanted.take_near(life.size, std::min(slack, life.size - slack));
      });
    }
    guess_each(category::gradients,
               [&](block_life const& life) { return _in_place.take(life.size); });
    // A history that wrapped around may begin in a step that allocates the parameters anew.
    auto const& opening = _found.stages[0];
    if (opening.does != work::optimizer) return;
    for (auto& life : _found.born_in(opening) | std::views::reverse) {
      if (life.purpose == category::optimizer && life.end != never && wanted.take(life.size))
        life.purpose = category::parameters;
    }
  }

  void name_optimizer_state() {
    if (!_last_step) return;
    guess_each(category::optimizer, [&](block_life const& life) {
      return _gradients[life.size] > 0 && _found.ends_in(life, work::optimizer);
    });
    auto const held = count_live(category::optimizer, _last_step->end - 1);
    size_counts wanted;
    for (auto const& [size, count] : _gradients)
      wanted.add(size, _copies.most * count - held[size]);
    auto const is_kept = [&](block_life const& life) { return life.end >= _last_step->end; };
    guess_each(category::optimizer,
               [&](block_life const& life) { return is_kept(life) && wanted.take(life.size); });
    // With gradients of 16 bits, the state and a master copy of the parameters have 32.
    size_counts wide;
    for (auto const& [size, count] : _gradients) {
      if (_copies.most > 0 && wanted[size] >= count)
        wide.add(2 * size, (_copies.most + 1) * count - held[2 * size]);
    }
    guess_each(category::optimizer, [&](block_life const& life) {
      return _copies.least > 0 && is_kept(life) && wide.take(life.size);
    });
  }

  /// One call moves a whole model to the device. So among parameters, what the same site makes to
  /// last is frozen ones, or buffers. Behind the last, only sizes that came before count.
  void name_frozen_parameters() const {
    auto rest = std::span{_found.lives.born}.first(_first->first);
    while (!rest.empty()) {
      auto const end = std::ranges::find_if(
          rest, [&](block_life const& life) { return life.site != rest.front().site; });
      std::span const run{rest.begin(), end};
      rest = rest.subspan(run.size());
      auto const last = std::ranges::find_if(run | std::views::reverse, [](block_life const& life) {
                          return life.purpose == category::parameters && life.size > 512;
                        }).base();
      size_counts seen;
      for (auto life = run.begin(); life != run.end() && last != run.begin(); ++life) {
        if (life < last) seen.add(life->size);
        if (life->purpose == category::unknown && life->end >= _first->end && seen[life->size] > 0)
          life->purpose = category::parameters;
      }
    }
  }

  /// A profiler trace gives only the total of the older blocks that it never sees freed.
  void divide_unlisted() {
    auto& unknown = _known.unlisted[static_cast<std::size_t>(category::unknown)];
    if (unknown <= 0 || _found.replayed.pool->kind.allocator == allocator_kind::pytorch_cpu) return;
    auto const claim = [&](category what, std::int64_t bytes) {
      if (bytes <= 0 || bytes > unknown + unknown / 8) return;  // Blocks are rounded.
      unknown -= _known.unlisted[static_cast<std::size_t>(what)] = std::min(bytes, unknown);
    };
    std::int64_t added = 0;
    for (auto const& life : _found.born_in(*_first)) {
      if (life.end >= _first->end) continue;
      auto const freed_by = _found.replayed.table().site[_found.replayed.row(life.end)];
      if (_found.cues[freed_by].adds_to_gradient && !_found.of(life).adds_to_gradient)
        added += life.size;
    }
    auto const listed = [&](category what, engine::position at) {
      return count_live(what, at).bytes();
    };
    auto const gradients = std::max(_gradient_bytes, added);
    claim(category::parameters, gradients - listed(category::parameters, _first->end));
    if (added / 2 > _gradient_bytes) claim(category::gradients, added - _gradient_bytes);
    if (_last_step && listed(category::optimizer, _last_step->end - 1) < gradients / 2)
      claim(category::optimizer, _copies.least * gradients);
  }

  /// There is one for each of two threads. More blocks of that size are something else.
  void name_older_workspaces() {
    if (_found.stages.empty()) return;
    size_counts taken;
    for (auto& life : _found.lives.older) {
      if (life.purpose == category::unknown && life.end == never && is_workspace_size(life.size))
        taken.add(life.size);
    }
    for (auto& life : _found.lives.older) {
      if (life.purpose == category::unknown && life.end == never && taken[life.size] > 0 &&
          taken[life.size] <= 2)
        life.purpose = category::temporaries;
    }
  }

  evidence const& _found;
  purposes& _known;
  state_copies _copies;
  std::vector<stage const*> _passes;
  stage const* _first = nullptr;  ///< The first of them that leaves gradients.
  stage const* _last_step = nullptr;
  size_counts _gradients;
  std::int64_t _gradient_bytes = 0;  ///< At one time, since whole blocks vary from step to step.
  size_counts _in_place;
  size_counts _parameters;            ///< Those that a stack or a name tells.
  std::vector<block_life*> _lasting;  ///< Unknown blocks that outlive `_first`, longest first.
};

/// An optimizer that assigns `p.data` allocates each parameter anew, just before it frees the old.
void keep_roles_across_steps(evidence const& found) {
  std::multimap<engine::position, std::int64_t> dying;
  auto const note = [&](block_life const& life) {
    if (life.purpose == category::parameters && found.ends_in(life, work::optimizer))
      dying.emplace(life.end, life.size);
  };
  std::ranges::for_each(found.lives.older, note);
  for (auto const& each : found.stages) {
    if (each.during == phase::set_up || each.first == 0)
      std::ranges::for_each(found.born_in(each), note);
  }
  constexpr std::size_t most_between = 8;
  for (auto const& [end, size] : dying) {
    auto const before = std::span{found.lives.born}.first(found.lives.born_before(end));
    for (auto& heir : before | std::views::reverse | std::views::take(most_between)) {
      if (heir.size != size || heir.purpose != category::optimizer || heir.end < end ||
          heir.is_named)
        continue;
      heir.purpose = category::parameters;
      note(heir);
      break;
    }
  }
}

}  // namespace

void classify_by_size(evidence const& found, purposes& known) {
  size_rules{found, known}.apply();
  keep_roles_across_steps(found);
}

}  // namespace memprof::replay
