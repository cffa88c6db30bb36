#pragma once

#include "replay/purpose/lives.hpp"
#include "replay/sites/cues.hpp"

namespace memprof::replay {

/// Allocations in a row that do one thing: a call of the model, a backward pass, an optimizer's
/// step, or what lies between those. Frees may come between one stage and the next.
struct stage {
  engine::position begin = 0;
  engine::position end = 0;  ///< From here on, it is certainly over.
  std::size_t first = 0;     ///< Its blocks, as indices into `block_lives::born`.
  std::size_t last = 0;
  std::uint32_t caller = 0;
  work does = work::other;
  phase during = phase::unknown;
  bool feeds_backward = false;  ///< The next backward pass frees what it keeps.
  bool has_failed = false;      ///< An allocation failed, so it may have been cut short.

  bool is_call() const { return does == work::forward; }
  /// Whether it ends the forward part of a step.
  bool is_turn() const { return does == work::backward || does == work::optimizer; }
};

/// A pool's blocks with what their sites say, which is all that phases and categories follow from.
struct evidence {
  replayed_pool const& replayed;
  block_lives& lives;
  std::span<site_cues const> cues;
  bool lacks_backward_stacks = false;  ///< If so, a site without Python is in a backward pass.
  model::column<stage> stages{};

  site_cues const& of(block_life const& life) const { return cues[life.site]; }
  std::span<block_life> born_in(stage const& some) const {
    return std::span{lives.born}.subspan(some.first, some.last - some.first);
  }

  work work_at(model::site_id site) const {
    return lacks_backward_stacks && !cues[site].has_python ? work::backward : cues[site].does;
  }

  /// The stage that an event lies in; null if it follows one.
  stage const* stage_at(engine::position at) const {
    auto const* const next = std::ranges::upper_bound(stages, at, {}, &stage::begin);
    return next != stages.begin() && at < next[-1].end ? next - 1 : nullptr;
  }
  bool ends_in(block_life const& life, work does) const {
    auto const* const around = stage_at(life.end);
    return around != nullptr && around->does == does;
  }
};

/// Sets `lacks_backward_stacks` and `stages`, but not their phases.
void find_stages(evidence& found);

/// Gives each stage and each block its phase. It may split a stage.
void find_phases(evidence& found);

}  // namespace memprof::replay
