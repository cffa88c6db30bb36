#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "model/number_hash.hpp"
#include "model/trace.hpp"

namespace memprof::readers::paddle {

using tree = model::paddle_tree;

/// Nanoseconds on the file's own clock.
struct extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Times beyond this are damage. It leaves room to add a duration.
inline constexpr std::int64_t latest_time_ns = INT64_MAX / 2;

/// The role of a span type, by its number or by its name.
tree::role role_of(std::uint64_t type);
tree::role role_of(std::string_view type);

/// Gathers what either form of a trace holds, and turns it into pools.
class recording {
 public:
  explicit recording(model::column_store& store);

  model::string_id intern(std::string_view text) { return _trace.names.strings.intern(text); }
  std::uint32_t thread(std::uint64_t id);
  void set_capacity(std::uint64_t gpu, std::uint64_t bytes);
  model::trace& trace() { return _trace; }
  model::problem_counts& problems() { return _trace.problems; }
  /// Calls of the GPU's runtime.
  void count_gpu_work(std::int64_t calls) { _gpu_work += calls; }

  /// Returns its index.
  std::uint32_t add_span(tree::span const& span, extent when);
  /// Takes the kind and the size from Paddle's own numbers, and skips an impossible event.
  void add_event(tree::event event, std::uint64_t kind, std::int64_t increase);

  tree& contents() { return _tree; }
  std::span<extent const> extents() const { return _extents; }

  using nesting_rule = void (*)(tree&, std::span<extent const>);

  /// `nest` gives every span its parent and every event its span, unless they have them already. It
  /// runs beside other work, and may change nothing else.
  /// @throws input_error
  model::trace finish(nesting_rule nest = nullptr) &&;

 private:
  void set_base();
  std::int64_t trace_time(std::int64_t ns) const;
  void add_steps();
  std::int64_t step_at(std::int64_t time) const;
  std::size_t pool_of(model::string_id place);

  model::column_store& _store;
  model::trace _trace;
  tree _tree;
  model::column<extent> _extents;
  std::unordered_map<std::uint64_t, std::uint32_t, model::number_hash> _threads;
  std::unordered_map<model::string_id, std::size_t> _pools;
  std::map<std::string, std::int64_t, std::less<>> _capacities;
  std::int64_t _gpu_work = 0;
};

}  // namespace memprof::readers::paddle
