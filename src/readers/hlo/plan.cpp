#include "readers/hlo/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "memprof/errors.hpp"
#include "model/export_marks.hpp"
#include "readers/hlo/assignment.hpp"
#include "readers/hlo/fields.hpp"
#include "readers/hlo/schema.hpp"

namespace memprof::readers::hlo {
namespace {

using model::event_kind;
using action = heap_event::action;

std::string_view region_of(allocation const& of) {
  if (of.is_argument) return "argument";
  if (of.is_output) return "output";
  return of.is_constant ? "constant" : "temporary";
}

void add_to_totals(model::plan_totals& totals, allocation const& each) {
  totals.total += each.size;
  if (each.is_argument) totals.arguments += each.size;
  if (each.is_output) totals.outputs += each.size;
  if (each.is_argument && each.is_output) totals.aliased += each.size;
  if (each.is_argument || each.is_output) return;
  if (each.is_constant) {
    totals.constants += each.size;
  } else {
    (each.is_thread_local ? totals.thread_locals : totals.temporaries) += each.size;
  }
}

/// Whether it only hands on a value that was computed elsewhere.
bool passes_through(buffer const& each) {
  auto const opcode = each.defined_by.source->opcode;
  return opcode == "parameter" || opcode == "while" || opcode == "conditional";
}

/// Turns an assignment into events. Buffers that share memory are one block, keyed by the first.
class plan_builder {
 public:
  plan_builder(std::string_view name, std::string_view module, std::string_view encoded_plan,
               model::symbols& names, model::column_store& store)
      : _name{name},
        _names{names},
        _store{store},
        _code{module, names},
        _plan{read_assignment(encoded_plan, _code)},
        _states(_plan.buffers.size()) {}

  void build(model::trace& target) && {
    for (auto const& each : _plan.allocations) add_allocation(each);
    if (_pools.empty()) pool_of(0);
    for (auto const& heap : _plan.heaps) find_sharing(heap);
    std::map<std::int64_t, std::int64_t> heaps_by_space;
    for (auto const& heap : _plan.heaps) {
      for (auto const& event : heap) add_heap_event(event);
      if (!heap.empty() && ++heaps_by_space[allocation_of(heap.front().buffer).space] == 2) {
        _problems.add(model::problem::separate_heaps);
      }
    }
    count_unscheduled();
    target.problems += _problems;
    for (auto& [space, pool] : _pools) {
      pool.reserved.append({.kind = event_kind::reserve, .size = pool.plan->total});
      target.pools.push_back(std::move(pool));
    }
  }

 private:
  struct buffer_state {
    std::optional<std::size_t> owner;  ///< The first buffer in its memory, once a heap has it.
    bool is_live = false;
    // Of an owner.
    std::int64_t users = 0;
    bool is_loop_state = false;
    std::optional<model::site> slice_site;
  };

  allocation const& allocation_of(std::size_t buffer) const {
    return _plan.allocations[*_plan.buffers[buffer].allocation];
  }

  model::pool& pool_of(std::int64_t space) {
    if (auto const known = _pools.find(space); known != _pools.end()) return known->second;
    auto name = space == 0 ? std::string{_name} : fmt::format("{} space {}", _name, space);
    auto& pool = _pools.try_emplace(space, std::move(name), _store).first->second;
    pool.order = model::event_order::file;
    pool.allocated.addresses_are_keys = true;
    pool.plan = {.module = std::string{_name}, .space = space};
    return pool;
  }

  /// Arguments, outputs and constants are held for the whole run, as one block each.
  void add_allocation(allocation const& each) {
    add_to_totals(*pool_of(each.space).plan, each);
    // Thread-local values live in registers or on the stack.
    if (each.is_temporary() || each.is_thread_local || each.buffers.empty()) return;
    // An allocation is also lent to temporaries; the value that it is there for comes last.
    auto const fit = [&](std::size_t index) {
      auto const& inside = _plan.buffers[index];
      auto const& source = *inside.defined_by.source;
      bool const is_argument = source.opcode == "parameter" && source.computation == _code.entry();
      return std::tuple{is_argument, inside.size, source.computation == _code.entry(), &source};
    };
    auto const named = std::ranges::max(each.buffers, {}, fit);
    if (_plan.buffers[named].size == 0) return;
    open_block(named, each.size, named, _code.site_of(_plan.buffers[named].defined_by), 0);
  }

  void find_sharing(std::span<heap_event const> heap) {
    for (auto const& event : heap) {
      if (event.what == action::free) continue;
      auto& state = _states[event.buffer];
      if (state.owner) throw input_error{"a buffer is allocated twice"};
      auto const owner = event.what == action::share ? _states[event.shared_with].owner
                                                     : std::optional{event.buffer};
      if (!owner) throw input_error{"a buffer shares memory that was never allocated"};
      state.owner = owner;
      auto const& defined_by = _plan.buffers[event.buffer].defined_by;
      auto& shared = _states[*owner];
      shared.is_loop_state = shared.is_loop_state || defined_by.source->opcode == "while";
      if (!shared.slice_site) shared.slice_site = _code.site_of_slice(defined_by);
    }
  }

  void add_heap_event(heap_event const& event) {
    auto& state = _states[event.buffer];
    bool const frees = event.what == action::free;
    if (std::exchange(state.is_live, !frees) != frees) {
      throw input_error{"a buffer is freed that is not live"};
    }
    auto const owner = *state.owner;
    auto& shared = _states[owner];
    shared.users += frees ? -1 : 1;
    auto const size = _plan.buffers[owner].size;
    auto const& home = allocation_of(owner);
    if (shared.users != (frees ? 0 : 1) || size == 0 || !home.is_temporary()) return;

    auto const time = ++_steps[home.space] * 1000;
    if (frees) {
      append(home, {.kind = event_kind::free, .time = time, .address = owner, .size = size});
      return;
    }
    auto const named = passes_through(_plan.buffers[event.buffer]) ? owner : event.buffer;
    // A scan stacks a value from each iteration. The line that computes it is the one to change.
    auto const site = shared.is_loop_state && shared.slice_site
                          ? *shared.slice_site
                          : _code.site_of(_plan.buffers[named].defined_by);
    open_block(owner, size, named, site, time);
  }

  void open_block(std::size_t owner, std::int64_t size, std::size_t named, model::site site,
                  std::int64_t time) {
    auto const& home = allocation_of(owner);
    auto const& value = _plan.buffers[named].defined_by;
    auto const shape = _code.shape_of(value);
    auto& strings = _names.strings;
    std::string instruction{value.source->name};
    for (auto const member : value.index) instruction += fmt::format("{{{}}}", member);
    if (site.op == model::string_id::empty) site.op = strings.intern(instruction);
    if (site.stack == model::stack_id::empty && home.is_argument) {
      site.scope =
          strings.intern(home.is_output ? model::donated_arguments_scope : model::arguments_scope);
    }

    auto const row = append(home, {.kind = event_kind::alloc,
                                   .time = time,
                                   .address = owner,
                                   .size = size,
                                   .site = _names.sites.intern(site)});
    auto& table = pool_of(home.space).allocated;
    table.offset.set(row, home.offset + (home.is_temporary() ? _plan.buffers[owner].offset : 0));
    table.requested.set(row, std::min(size, shape.bytes.value_or(size)));
    table.tensor.set(row, _names.tensors.intern({.op = site.op,
                                                 .region = strings.intern(region_of(home)),
                                                 .type = strings.intern(shape.type),
                                                 .shape = strings.intern(shape.dimensions),
                                                 .instruction = strings.intern(instruction)}));
  }

  std::size_t append(allocation const& home, model::event event) {
    event.position = _position++;
    return pool_of(home.space).allocated.append(event);
  }

  /// Tuples are left out: they are tables of a few pointers, and most plans have some.
  void count_unscheduled() {
    for (std::size_t index = 0; index < _states.size(); ++index) {
      auto const& each = _plan.buffers[index];
      if (!_states[index].owner && each.allocation && allocation_of(index).is_temporary() &&
          each.size > 0 && _code.shape_of(each.defined_by).type != "tuple") {
        _problems.add(model::problem::unscheduled_buffer);
      }
    }
  }

  std::string_view _name;
  model::symbols& _names;
  model::column_store& _store;
  program _code;
  assignment _plan;
  std::vector<buffer_state> _states;
  std::map<std::int64_t, model::pool> _pools;   ///< By memory space.
  std::map<std::int64_t, std::int64_t> _steps;  ///< Likewise: events so far.
  std::int64_t _position = 0;
  model::problem_counts _problems;
};

}  // namespace

bool add_plan(model::compiled_module const& module, model::trace& target,
              model::column_store& store) {
  auto const damaged = [&](std::exception const& cause) {
    return damaged_input{fmt::format("damaged: module {} ({})", module.name, cause.what())};
  };
  try {
    std::string_view const encoded{module.encoded.data(), module.encoded.size()};
    auto const plan = bytes_of(encoded, key::proto_assignment);
    if (plan.empty()) return false;
    plan_builder{module.name, bytes_of(encoded, key::proto_module), plan, target.names, store}
        .build(target);
    return true;
  } catch (protozero::exception const& cause) {
    throw damaged(cause);
  } catch (input_error const& cause) {
    throw damaged(cause);
  }
}

}  // namespace memprof::readers::hlo
