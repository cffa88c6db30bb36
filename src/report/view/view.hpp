#pragma once

#include "memprof/oom.hpp"
#include "questions/common.hpp"
#include "replay/steps/steps.hpp"
#include "report/advice.hpp"
#include "report/view/history.hpp"

// A pool, reduced to what one page can show.

namespace memprof::page {

using namespace questions;

/// The most that a view may hold.
struct detail {
  std::size_t points = 0;         ///< Unless it has every block, and so every event.
  bool are_points_given = false;  ///< Then that holds even so.
  std::size_t blocks = 0;
  std::size_t block_stacks = 0;  ///< Further blocks have only their sites.
  std::size_t bands = 0;
  std::size_t stacks = 0;  ///< At each listed moment, as are the pieces.
  std::size_t pieces = 0;
};

inline constexpr model::stack_id left_out_stack{UINT32_MAX};

/// The names that a view uses. Unlike a trace's, they outlive the trace.
struct view_names : model::symbols {
  std::vector<frame_owner> owners{frame_owner::native};  ///< By frame id.

  model::stack_id call(model::stack_id caller, std::string_view function, std::string_view file,
                       std::uint32_t line, frame_owner owner) {
    auto const stack = push(caller, {strings.intern(function), strings.intern(file), line});
    owners.resize(frames.size(), owner);
    return stack;
  }

  /// `path` is of a trace, and outermost first.
  model::stack_id copy_stack(std::span<model::frame const> path, site_namer const& namer) {
    auto stack = model::stack_id::empty;
    for (auto const& frame : path) {
      stack = call(stack, namer.name(frame.name), namer.path(frame.file), frame.line,
                   namer.owner(frame));
    }
    return stack;
  }
};

struct stack_row {
  string_id site{};
  row_kind kind = row_kind::site;
  model::stack_id stack{};
  std::int64_t summed_stacks = 0;  ///< If not 0, the row stands for these, and has no stack.
  std::int64_t bytes = 0;
  std::optional<std::int64_t> blocks{};
};

/// A block, a hole, or a run of small ones.
struct piece {
  std::int64_t bytes = 0;
  std::int64_t used_bytes = 0;
  std::int64_t blocks = 0;
  string_id site{};  ///< Empty unless all its blocks have the same.
};

struct segment {
  std::uint64_t address = 0;
  bool is_private = false;
  bool is_expandable = false;
  std::int64_t bytes = 0;
  std::int64_t idle_bytes = 0;
  std::vector<piece> pieces{};
};

/// The totals cover all segments, also those left out.
struct segment_view {
  std::vector<segment> segments;  ///< By address.
  std::int64_t omitted_segments = 0;
  std::int64_t reserved_bytes = 0;
  std::int64_t padding_bytes = 0;
  std::int64_t idle_bytes = 0;
  std::int64_t private_idle_bytes = 0;
  std::int64_t largest_hole_bytes = 0;
  std::int64_t unplaced_bytes = 0;  ///< Live, but in no known segment.
};

enum class moment_kind : std::uint8_t { peak, first_failure, last_failure, end };

struct moment_view {
  moment_kind kind = moment_kind::peak;
  std::optional<std::int64_t> time_ns{};
  std::size_t point = 0;
  std::vector<stack_row> rows{};  ///< They sum to the live bytes.
  std::optional<segment_view> layout{};
  std::optional<stack_row> request{};  ///< The one that failed; with no bytes if they are unknown.
};

/// A block of a static plan.
struct chunk {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::int64_t begin_ns = 0;
  std::optional<std::int64_t> end_ns;
  string_id site{};
  string_id about{};  ///< Its instruction and shape, where the plan has them.
};

struct failure_mark {
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> requested_bytes;
  oom_verdict verdict = oom_verdict::unknown;
};

struct annotation {
  string_id name{};
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

struct pool_view {
  view_names names;
  history past;
  std::vector<sample> reserved;
  std::vector<annotation> annotations;
  step_source steps_from = step_source::none;
  std::vector<step_start> steps;
  std::vector<failure_mark> failures;
  std::vector<moment_view> moments;
  std::vector<chunk> chunks;
  std::int64_t omitted_chunks = 0;
  std::optional<std::string> allocator_settings;
  std::optional<pool_advice> advice;
  bool is_sketch = false;  ///< Made from a saved result, which has no stacks.
};

/// Drops about half of the points and blocks, but no peak and no pause; once those are few, half of
/// the stacks. False if too little is left for that.
bool thin(pool_view& view);

}  // namespace memprof::page
