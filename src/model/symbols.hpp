#pragma once

#include <cstdint>

#include "model/event_kind.hpp"
#include "model/interning.hpp"

namespace memprof::model {

// NOLINTBEGIN(performance-enum-size): open sets
enum class frame_id : std::uint32_t { none };
enum class stack_id : std::uint32_t { empty };
enum class tensor_id : std::uint32_t { none };
// NOLINTEND(performance-enum-size)

/// A function call, or a host span, which has only a name.
struct frame {
  string_id name{};
  string_id file{};
  std::uint32_t line = 0;
};

/// Stacks form a tree: each is its innermost frame on top of a shorter stack.
struct stack_link {
  frame_id innermost{};
  stack_id rest{};
};

/// All that is known of the code behind an event. Analysis decides which part to show.
struct site {
  stack_id stack{};
  string_id op{};        ///< The innermost operator.
  string_id scope{};     ///< The enclosing annotation, jitted function or host span.
  string_id outer_op{};  ///< The outermost, where operators nest.
};

/// What a block was for, in the file's own words.
struct tensor {
  string_id op{};
  string_id region{};
  string_id type{};
  string_id shape{};
  string_id instruction{};  ///< In a compiled module.
};

/// A trace's interned values. Ids mean nothing outside the trace, and never decide an order.
struct symbols {
  string_table strings;
  record_table<frame, frame_id> frames;
  record_table<stack_link, stack_id> stacks;
  record_table<site, site_id> sites;
  record_table<tensor, tensor_id> tensors;

  stack_id push(stack_id stack, frame const& top) {
    return stacks.intern({frames.intern(top), stack});
  }
};

}  // namespace memprof::model
