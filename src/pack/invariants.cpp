#include "pack/invariants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "memprof/errors.hpp"
#include "pack/scans.hpp"

namespace memprof::pack {
namespace {

using model::event_kind;

constexpr auto limit = model::magnitude_limit;

void require(bool holds, std::string_view what) {
  if (!holds) throw damaged_input{fmt::format("damaged: it holds an impossible {}", what)};
}

bool between(std::int64_t value, std::int64_t least, std::int64_t most) {
  return least <= value && value <= most;
}

/// Takes amounts that must not be negative, nor add up beyond the limit.
class budget {
 public:
  bool covers(std::int64_t amount) {
    if (!between(amount, 0, _left)) return false;
    _left -= amount;
    return true;
  }

 private:
  std::int64_t _left = limit;
};

/// A test for ids of a table with `size` entries.
auto below(std::size_t size) {
  return [end = static_cast<std::uint32_t>(std::min<std::size_t>(size, UINT32_MAX))](auto... ids) {
    return ((static_cast<std::uint32_t>(ids) < end) && ...);
  };
}

class inspector {
 public:
  explicit inspector(model::trace const& trace) : _trace{trace}, _names{trace.names} {}

  void check_all() const {
    require(between(_trace.base_ns, -2 * limit, 2 * limit), "time base");
    require(_trace.clock <= model::clock_kind::index, "kind of clock");
    for (auto const& known : model::problem_registry) {
      require(between(_trace.problems[known.id], 0, limit), "count of a problem");
    }
    check_symbols();
    check_threads();
    require(std::ranges::is_sorted(_trace.pools, {}, &model::pool::name), "order of pools");
    for (auto const& pool : _trace.pools) check(pool);
    if (_trace.paddle) check(*_trace.paddle);
    if (_trace.plan) check(*_trace.plan);
    if (_trace.graph) check(*_trace.graph);
  }

 private:
  using id_test = decltype(below(0));

  void check_symbols() const {
    for (std::uint32_t id = 1; id < _names.frames.size(); ++id) {
      auto const frame = _names.frames[model::frame_id{id}];
      require(_are_strings(frame.name, frame.file), "frame");
    }
    for (std::uint32_t id = 1; id < _names.stacks.size(); ++id) {
      auto const [innermost, rest] = _names.stacks[model::stack_id{id}];
      // On top of an earlier one, or a walk down the stack might never end.
      require(below(_names.frames.size())(innermost) && below(id)(rest), "stack");
    }
    for (model::site_id id = 1; id < _names.sites.size(); ++id) {
      auto const [stack, op, scope, outer_op] = _names.sites[id];
      require(below(_names.stacks.size())(stack) && _are_strings(op, scope, outer_op), "site");
    }
    for (std::uint32_t id = 1; id < _names.tensors.size(); ++id) {
      auto const [op, region, type, shape, instruction, layer] =
          _names.tensors[model::tensor_id{id}];
      require(_are_strings(op, region, type, shape, instruction, layer), "tensor");
    }
  }

  void check_threads() const {
    // An end is the sum of an origin, an offset and a duration.
    auto const is_on_a_thread = [&](auto const& span) {
      return _is_thread(span.thread) && between(span.begin, -3 * limit, 3 * limit) &&
             between(span.end, -3 * limit, 3 * limit);
    };
    for (auto const& thread : _trace.threads) {
      require(_are_strings(thread.name) && between(thread.origin, -limit, limit), "thread");
    }
    for (auto const& span : _trace.spans) {
      require(_are_strings(span.name) && is_on_a_thread(span), "span");
    }
    for (auto const& run : _trace.module_runs) {
      require(run.module < _trace.modules.size() && is_on_a_thread(run), "run of a module");
    }
  }

  void check(model::pool const& pool) const {
    require(pool.sizes <= model::size_meaning::whole_blocks, "meaning of sizes");
    require(pool.order <= model::event_order::file, "order of events");
    require(pool.capacity.value_or(0) >= 0, "capacity");
    check(pool.allocated, event_kind::alloc, event_kind::free);
    check(pool.awaiting_free, event_kind::free_requested, event_kind::free);
    check(pool.reserved, event_kind::reserve, event_kind::release);
    check(pool.notices, event_kind::oom, event_kind::mark);
    check(pool.stats, pool.allocated);
    if (pool.order == model::event_order::file) {
      for (auto const* table : {&pool.allocated, &pool.awaiting_free, &pool.reserved}) {
        require(std::ranges::is_sorted(table->time), "order of events");
      }
    }
    if (pool.final_segments) check(*pool.final_segments);
    budget named_bytes;
    for (auto const& tensor : pool.named_tensors) {
      require(_are_strings(tensor.name) && tensor.role <= model::named_tensor::kind::optimizer &&
                  named_bytes.covers(tensor.size),
              "named tensor");
    }
    if (pool.plan) {
      require(between(pool.plan->total, 0, limit) && between(pool.plan->thread_locals, 0, limit) &&
                  are_sizes(pool.allocated.requested.stored()),
              "total of a plan");
    }
  }

  static bool fit_in(std::size_t rows, auto const&... columns) {
    return ((columns.stored().size() <= rows) && ...);
  }

  void check(model::event_table const& table, event_kind one, event_kind other) const {
    auto const are_whole = [&](auto const&... columns) {
      return ((columns.size() == table.rows()) && ...);
    };
    require(are_whole(table.kind, table.address, table.size, table.site, table.position) &&
                (are_whole(table.counter) || (table.counter.empty() && !table.has_counter)) &&
                fit_in(table.rows(), table.thread, table.requested, table.step, table.tensor,
                       table.stream, table.device_free, table.offset, table.private_pool),
            "length of a column");
    require(holds_for_all<event_kind>(
                table.kind, [=](event_kind kind) { return kind == one || kind == other; }),
            "kind of event");
    require(all_within(table.time, limit), "time");
    require(all_within(table.offset.stored(), limit), "offset");
    require(are_sizes(table.size), "size");
    require(all_within(table.counter, limit), "counter");
    require(holds_for_all<model::site_id>(table.site, _is_site), "site of an event");
    require(holds_for_all(table.thread.stored(), _is_thread), "thread of an event");
    require(holds_for_all(table.tensor.stored(), _is_tensor), "tensor of an event");
  }

  static void check(model::allocator_stats const& stats, model::event_table const& table) {
    require(fit_in(table.rows(), stats.reserved, stats.stack_reserved, stats.available,
                   stats.lifetime_peak, stats.fragmentation, stats.unusual_types),
            "length of a column");
    if (stats.from_xplane || !stats.stack_reserved.empty() || !stats.unusual_types.empty()) {
      require(stats.from_xplane && table.counter.size() == table.rows(), "set of counters");
    }
    // xprof adds the last two to the counter.
    require(all_within(stats.reserved.stored(), limit) &&
                all_within(stats.stack_reserved.stored(), limit / 2) &&
                all_within(stats.available.stored(), limit / 2),
            "counter");
  }

  void check(std::vector<model::final_segment> const& segments) const {
    budget bytes;
    for (auto const& segment : segments) {
      require(bytes.covers(segment.size) && segment.address_span >= 0, "segment");
      for (auto const& block : segment.blocks) {
        require(bytes.covers(block.size) && bytes.covers(block.requested) && _is_site(block.site) &&
                    block.state <= model::final_block::status::awaiting_free,
                "block of a segment");
      }
    }
  }

  void check(model::paddle_tree const& tree) const {
    using model::paddle_tree;
    require(tree.thread_ids.size() == _trace.threads.size() &&
                tree.spans.size() <= paddle_tree::root &&
                between(tree.origin_ns, -limit, 2 * limit),
            "tree of spans");
    auto const is_span = [&](paddle_tree::span const& span) {
      // JSON's spans come in any order, and VisualDL's views nest them anew.
      auto const* const parents_end = tree.from_json ? tree.spans.end() : &span;
      return (span.parent == paddle_tree::root || span.parent < parents_end - tree.spans.begin()) &&
             span.thread < tree.thread_ids.size() && _are_strings(span.name) &&
             span.type <= paddle_tree::role::other && between(span.stated_begin, 0, limit) &&
             between(span.stated_end, 0, limit);
    };
    auto const is_event = [&](paddle_tree::event const& event) {
      return (event.span == paddle_tree::root || event.span < tree.spans.size()) &&
             event.thread < tree.thread_ids.size() && _are_strings(event.place) &&
             event.kind <= event_kind::reserve && between(event.time_ns, 0, 2 * limit) &&
             between(event.size, 0, limit);
    };
    require(holds_for_all<paddle_tree::span>(tree.spans, is_span), "span");
    require(holds_for_all<paddle_tree::event>(tree.events, is_event), "event in a span");
  }

  void check(model::static_plan const& plan) const {
    auto const has_pool = [&](std::string_view name) {
      return std::ranges::count(_trace.pools, name, &model::pool::name) == 1;
    };
    require(_trace.pools.empty() ||
                (has_pool(model::static_plan::arena_pool) &&
                 has_pool(model::static_plan::weight_pool) && !plan.operators.empty()),
            "static plan");
    require(std::ranges::all_of(plan.operators, _are_strings), "operator");
    if (!plan.graph) return;
    for (auto const& node : *plan.graph) {
      require(_are_strings(node.name, node.type) &&
                  std::ranges::all_of(node.inputs, below(plan.graph->size())),
              "operator");
    }
  }

  void check(model::computation const& graph) const {
    budget runs;
    for (auto const& node : graph.nodes) {
      require(_are_strings(node.name, node.op, node.device) &&
                  std::ranges::all_of(node.inputs, _is_tensor) &&
                  std::ranges::all_of(node.outputs, _is_tensor),
              "node");
      require(node.runs > 0 && runs.covers(node.runs) && between(node.compute_ns, 0, limit) &&
                  between(node.memory_ns, 0, limit) &&
                  between(node.measured_ns.value_or(0), 0, limit),
              "cost of a node");
      for (auto const& [name, value] : node.attributes) require(_are_strings(name, value), "node");
    }
    require(graph.elapsed_ns.value_or(0) >= 0, "time");
    for (auto const& run : graph.idle_runs) {
      require(_are_strings(run.node, run.device) && between(run.time, -limit, limit),
              "run of a node");
    }
  }

  model::trace const& _trace;
  model::symbols const& _names;
  id_test _are_strings = below(_names.strings.size());
  id_test _is_site = below(_names.sites.size());
  id_test _is_tensor = below(_names.tensors.size());
  /// Formats without threads put everything on thread 0.
  id_test _is_thread = below(std::max<std::size_t>(_trace.threads.size(), 1));
};

}  // namespace

void check_invariants(model::trace const& trace) { inspector{trace}.check_all(); }

}  // namespace memprof::pack
