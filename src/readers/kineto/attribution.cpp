#include "readers/kineto/attribution.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/export_marks.hpp"
#include "model/fuzzing.hpp"
#include "model/torch_names.hpp"
#include "readers/pipeline.hpp"

namespace memprof::readers::kineto {
namespace {

using model::string_id;

/// What the spans around an event say of it.
struct surroundings {
  model::site site{};
  string_id input_sizes{};  ///< Of the innermost operator that takes a tensor.
  string_id layer{};
  bool in_node = false;
};

struct in_step {
  std::int64_t number = model::no_step;
};

/// Where the sweeps stand at some time.
struct sweeps {
  std::unordered_map<std::uint32_t, span_sweep<span_type, surroundings>> of_threads;
  span_sweep<std::int64_t, in_step> steps;

  sweeps fork() const {
    sweeps copy{.of_threads = {}, .steps = steps.fork()};
    for (auto const& [thread, sweep] : of_threads) copy.of_threads.emplace(thread, sweep.fork());
    return copy;
  }
};

/// Drops the absent rows at its end.
template <typename T>
void trim(model::optional_column<T>& values) {
  auto& stored = values.storage();
  while (!stored.empty() && stored[stored.size() - 1] == values.absent())
    stored.resize(stored.size() - 1);
}

/// Takes stretches of time through the stages of shared_trace.hpp.
class attribution {
 public:
  attribution(span_index const& spans, model::trace& trace, model::event_table& table,
              std::span<std::size_t const> by_time)
      : _spans{spans}, _names{trace.names}, _table{table}, _unread{by_time} {}

  void run() && {
    if (_spans.tells_of_tensors()) _table.tensor.storage().resize(_table.rows());
    if (!_spans.steps().empty()) _table.step.storage().resize(_table.rows());
    std::vector<stretch> ring(pieces_in_flight());
    auto const with_known_names = [this](stretch& next) {
      auto const beside_others = _shared.lock_to_fill();
      next.is_done = fill(next, known_names{_names});
    };
    auto const with_new_names = [this](stretch& next) {
      if (!next.is_done) {
        auto const alone = _shared.lock_to_change();
        fill(next, any_names{_names});
      }
      _limit_keepers.steps.pay_for(next.end.steps);
      for (auto const& [thread, sweep] : next.end.of_threads)
        of_thread(_limit_keepers, thread).pay_for(sweep);
    };
    run_pipeline(
        ring, [this](stretch& next) { return cut(next); }, with_known_names, with_new_names);
    trim(_table.tensor);
    trim(_table.step);
  }

 private:
  struct stretch {
    std::span<std::size_t const> rows;
    sweeps start;  ///< Of the threads that it has.
    sweeps end;
    bool is_done = false;
  };

  sweeps at_start() const {
    return {.of_threads = {}, .steps = span_sweep<std::int64_t, in_step>{_spans.steps()}};
  }

  span_sweep<span_type, surroundings>& of_thread(sweeps& all, std::uint32_t thread) const {
    return all.of_threads.try_emplace(thread, _spans.of_thread(thread)).first->second;
  }

  bool cut(stretch& next) {
    if (_unread.empty()) return false;
    // Each stretch folds the open spans anew, so deep ones need longer stretches.
    constexpr std::size_t least_rows = model::is_fuzzing ? 4 : 4096;
    next.rows = _unread.first(std::min(_unread.size(), std::max(least_rows, _depth)));
    _unread = _unread.subspan(next.rows.size());
    auto const time = _table.time[next.rows.front()];
    _ahead.steps.move_to(time);
    next.start = {.of_threads = {}, .steps = _ahead.steps.fork()};
    _depth = _ahead.steps.depth();
    std::optional<std::uint32_t> latest;
    for (auto const row : next.rows.first(_table.thread.empty() ? 1 : next.rows.size())) {
      auto const thread = _table.thread[row];
      if (std::exchange(latest, thread) == thread || next.start.of_threads.contains(thread))
        continue;
      auto& sweep = of_thread(_ahead, thread);
      sweep.move_to(time);
      next.start.of_threads.emplace(thread, sweep.fork());
      _depth += sweep.depth();
    }
    return true;
  }

  [[gnu::always_inline]] surroundings enter(surroundings outer, span_type const& span,
                                            auto& id_of) const {
    auto const name = _names.frames[span.frame].name;
    auto inner = outer.site;
    if (span.call_stack != model::stack_id::empty && inner.op == string_id::empty) {
      inner.stack = span.call_stack;
    }
    inner.stack = id_of(model::stack_link{span.frame, inner.stack});
    if (span.kind == span_kind::annotation) inner.scope = name;
    if (span.kind == span_kind::op) {
      inner.op = name;
      if (inner.outer_op == string_id::empty) inner.outer_op = name;
    }
    if (outer.in_node && span.records_graph) inner.scope = id_of(model::recomputation_scope);
    return {inner, span.input_sizes == string_id::empty ? outer.input_sizes : span.input_sizes,
            span.node > 0 ? _spans.layer_of(span.node) : outer.layer,
            outer.in_node || span.node > 0};
  }

  string_id shape_of(string_id input_sizes, known_names& id_of) const {
    auto const index = static_cast<std::size_t>(input_sizes);
    auto const shape = index < _shapes.size() ? _shapes[index] : string_id::empty;
    id_of.missed = id_of.missed || (index > 0 && shape == string_id::empty);
    return shape;
  }

  string_id shape_of(string_id input_sizes, any_names& id_of) {
    auto const index = static_cast<std::size_t>(input_sizes);
    if (index >= _shapes.size()) _shapes.resize(index + 1);
    if (index > 0 && _shapes[index] == string_id::empty) {
      // The profiler records what an operator takes, not what it makes.
      std::string label = "inputs ";
      std::ranges::copy_if(_spans.spelling(input_sizes), std::back_inserter(label),
                           [](char c) { return c > ' '; });
      _shapes[index] = id_of(label);
    }
    return _shapes[index];
  }

  /// False if it stopped at a name that is new.
  bool fill(stretch& next, auto id_of) {
    auto& at = next.end = next.start.fork();
    auto thread = at.of_threads.begin();
    auto const tensors = std::span{_table.tensor.storage()};
    auto const steps = std::span{_table.step.storage()};
    for (auto const row : next.rows) {
      auto const time = _table.time[row];
      if (thread->first != _table.thread[row]) thread = at.of_threads.find(_table.thread[row]);
      auto const around =
          thread->second.around(time, [&](surroundings const& outer, span_type const& span) {
            return enter(outer, span, id_of);
          });
      _table.site[row] = id_of(around.site);
      if (!tensors.empty()) {
        tensors[row] = id_of(
            model::tensor{.shape = shape_of(around.input_sizes, id_of), .layer = around.layer});
      }
      if (!steps.empty()) {
        steps[row] = at.steps
                         .around(time, [](in_step /*outer*/,
                                          std::int64_t number) { return in_step{number}; })
                         .number;
      }
      if (id_of.missed) return false;
    }
    return true;
  }

  span_index const& _spans;
  model::symbols& _names;
  model::event_table& _table;
  model::large_vector<string_id> _shapes;  ///< By the spelling of the input sizes.
  alignas(64) shared_trace _shared;
  alignas(64) std::span<std::size_t const> _unread;
  sweeps _ahead = at_start();
  std::size_t _depth = 0;
  sweeps _limit_keepers = at_start();  ///< They only count the work done, for its limit.
};

}  // namespace

void attribute(span_index const& spans, model::trace& trace, model::event_table& table,
               std::span<std::size_t const> by_time) {
  if (table.rows() > 0) attribution{spans, trace, table, by_time}.run();
}

}  // namespace memprof::readers::kineto
