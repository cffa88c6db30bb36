#include "replay/purpose/stages.hpp"

#include <ranges>

#include "model/torch_names.hpp"
#include "replay/event_order.hpp"

namespace memprof::replay {
namespace {

/// The position that follows each annotated step of an optimizer.
std::vector<engine::position> optimizer_ends(replayed_pool const& replayed) {
  std::vector<engine::position> ends;
  auto const positions = std::views::iota(engine::position{0}, replayed.answer.order.events);
  auto const time_at = [&](engine::position at) { return replayed.table().time[replayed.row(at)]; };
  for (auto const& span : replayed.trace->spans) {
    if (!replayed.trace->names.strings[span.name].starts_with(model::optimizer_step_prefix))
      continue;
    auto const next = std::ranges::upper_bound(positions, span.end, {}, time_at);
    ends.push_back(next == positions.end() ? replayed.answer.order.events : *next);
  }
  ends.push_back(never);
  std::ranges::sort(ends);
  return ends;
}

class stage_finder {
 public:
  explicit stage_finder(evidence& found)
      : _found{found}, _step_ends{optimizer_ends(found.replayed)} {}

  void find() && {
    auto const& born = _found.lives.born;
    for (std::size_t i = 0; i < born.size(); ++i) {
      auto const does = _found.work_at(born[i].site);
      auto const caller = does == work::forward ? _found.of(born[i]).caller : 0;
      if (i > 0 && continues(does, caller, born[i].begin)) continue;
      close(i, born[i].begin);
      _open = {.begin = born[i].begin,
               .first = i,
               .caller = caller,
               .does = does == work::aside ? work::other : does};
    }
    close(born.size(), _found.replayed.answer.order.events);
  }

 private:
  bool continues(work does, std::uint32_t caller, engine::position at) {
    if (does == work::aside) return true;
    if (does != _open.does || caller != _open.caller) return false;
    // An optimizer may also run inside a backward pass.
    return does == work::backward || next_step_end(_open.begin + 1) > at;
  }

  engine::position next_step_end(engine::position from) {
    while (_step_ends[_passed] < from) ++_passed;
    return _step_ends[_passed];
  }

  /// Whether other code than that of the open stage made this free.
  bool frees_from_outside(engine::position at) const {
    auto const& replayed = _found.replayed;
    auto const site = replayed.table().site[replayed.row(at)];
    auto const does = _found.work_at(site);
    if (does == _open.does || does == work::aside) return false;
    if (!replayed.pool->tracks_awaiting_free) return true;
    // A snapshot may give a free no stack, or that of its allocation.
    auto const& sites = replayed.trace->names.sites;
    auto const begin = replayed.partner(at);
    return _found.cues[site].has_python && begin >= 0 &&
           sites[site].stack != sites[replayed.table().site[replayed.row(begin)]].stack;
  }

  void close(std::size_t last, engine::position next) {
    if (last == _open.first) return;
    auto const after_last = _found.lives.born[last - 1].begin + 1;
    auto const step_end = next_step_end(after_last);
    _open.last = last;
    _open.end = _open.is_turn() ? after_last : next;
    while (_open.end < std::min(next, step_end) && !frees_from_outside(_open.end)) ++_open.end;
    _found.stages.push_back(_open);
    if (step_end <= next && _open.does != work::optimizer) {  // A step that allocates nothing.
      _found.stages[_found.stages.size() - 1].end = std::min(_open.end, step_end);
      _found.stages.push_back({step_end, step_end, last, last, 0, work::optimizer});
    }
  }

  evidence& _found;
  std::vector<engine::position> _step_ends;
  std::size_t _passed = 0;
  stage _open;
};

void mark_failures(evidence& found) {
  auto const& pool = *found.replayed.pool;
  for (auto const& [row, events] : failure_positions(pool)) {
    auto* const next = std::ranges::lower_bound(found.stages, events, {}, &stage::begin);
    if (next == found.stages.begin()) continue;
    auto& before = next[-1];
    if (!before.is_turn() || found.work_at(pool.notices.site[row]) == before.does)
      before.has_failed = true;
  }
}

}  // namespace

void find_stages(evidence& found) {
  // With `context="state"`, only the blocks that are left have stacks.
  found.lacks_backward_stacks = found.replayed.pool->tracks_awaiting_free &&
                                std::ranges::any_of(found.lives.born, [&](block_life const& life) {
                                  return life.end != never && found.of(life).has_python;
                                });
  stage_finder{found}.find();
  mark_failures(found);
}

}  // namespace memprof::replay
