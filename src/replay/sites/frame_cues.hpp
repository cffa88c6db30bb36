#pragma once

#include "replay/sites/cues.hpp"

#include <optional>

namespace memprof::replay {

enum class call_kind : std::uint8_t {
  plain,
  module,
  model_code,  ///< A `forward` that was called directly, or a compiled region.
  checkpoint,
  backward,
  optimizer_step,
  closure,  ///< An optimizer calls it to run the model.
  evaluation,
};

/// The thread that a stack is on, if this is its outermost Python frame.
enum class thread_start : std::uint8_t { none, main, thread, in_torch, elsewhere };

/// What one frame or span of PyTorch means. All matching of names is done here, once for each.
struct frame_cues {
  call_kind call = call_kind::plain;
  thread_start starts = thread_start::none;  ///< `none` unless it is Python.
  hint suggests = hint::none;                ///< For all that it calls.
  std::optional<hint> if_innermost{};        ///< Unset if it only passes a call on.
};

/// By frame.
std::vector<frame_cues> read_frames(model::symbols const& names);

/// Whether it is the frame or the span through which PyTorch calls a module.
bool calls_a_module(std::string_view file, std::string_view function);

}  // namespace memprof::replay
