#pragma once

#include <cstdint>
#include <vector>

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
  string_id layer{};  ///< In a backward pass: the modules of the forward operator, joined by `/`.
};

/// Of a deeper stack, answers show only the innermost frames.
inline constexpr std::size_t most_shown_frames = 1024;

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

  /// Innermost first.
  std::vector<frame_id> shown_frames(stack_id stack) const {
    std::vector<frame_id> shown;
    for (; stack != stack_id::empty && shown.size() < most_shown_frames;
         stack = stacks[stack].rest) {
      shown.push_back(stacks[stack].innermost);
    }
    return shown;
  }

  /// For every stack, by id, `T enter(T outer, frame_id)` folded from the outermost frame in.
  template <typename T>
  std::vector<T> fold_stacks(auto enter) const {
    std::vector<T> folded(stacks.size());
    for (std::uint32_t id = 1; id < stacks.size(); ++id) {
      auto const [innermost, rest] = stacks[stack_id{id}];
      folded[id] = enter(folded[static_cast<std::size_t>(rest)], innermost);
    }
    return folded;
  }
};

}  // namespace memprof::model
