#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "model/trace.hpp"

// What a pack stores of each record, for both the writer and the reader.
//
// Each binding names every member, so a new member of the model stops the build here. Add it at
// the END of `visit`: a field's number is its place there, and older packs leave it at its default.
// Then give it a line in docs/pack.md, and in invariants.cpp if any value of it could do harm.

namespace memprof::pack {

template <typename T, typename Record>
concept is = std::same_as<std::remove_const_t<T>, Record>;

/// Where a column lies in the file.
struct section {
  std::uint64_t offset = 0;
  std::uint64_t rows = 0;
};

void fields_of(is<section> auto& record, auto visit) {
  auto& [offset, rows] = record;
  visit(offset, rows);
}

/// By name, since the registry's order changes as problems are added.
struct named_count {
  std::string name;
  std::int64_t count = 0;
};

void fields_of(is<named_count> auto& record, auto visit) {
  auto& [name, count] = record;
  visit(name, count);
}

/// The header holds the rank.
void fields_of(is<model::trace> auto& record, auto visit) {
  auto& [backing, host, rank, world_size, base_ns, clock, names, pools, threads, spans, paddle,
         plan, modules, module_runs, is_one_module, problems, remark, graph, ended_early, pid] =
      record;
  visit(host, world_size, base_ns, clock, names, pools, threads, spans, paddle, plan, modules,
        module_runs, is_one_module, problems, remark, graph, ended_early, pid);
}

void fields_of(is<early_end> auto& record, auto visit) {
  auto& [byte, cause] = record;
  visit(byte, cause);
}

void fields_of(is<model::thread> auto& record, auto visit) {
  auto& [name, origin] = record;
  visit(name, origin);
}

void fields_of(is<model::span> auto& record, auto visit) {
  auto& [name, thread, begin, end, step] = record;
  visit(name, thread, begin, end, step);
}

// Symbols

void fields_of(is<model::symbols> auto& record, auto visit) {
  auto& [strings, frames, stacks, sites, tensors] = record;
  visit(strings, frames, stacks, sites, tensors);
}

void fields_of(is<model::frame> auto& record, auto visit) {
  auto& [name, file, line] = record;
  visit(name, file, line);
}

void fields_of(is<model::stack_link> auto& record, auto visit) {
  auto& [innermost, rest] = record;
  visit(innermost, rest);
}

void fields_of(is<model::site> auto& record, auto visit) {
  auto& [stack, op, scope, outer_op] = record;
  visit(stack, op, scope, outer_op);
}

void fields_of(is<model::tensor> auto& record, auto visit) {
  auto& [op, region, type, shape, instruction, layer] = record;
  visit(op, region, type, shape, instruction, layer);
}

// Pools

void fields_of(is<model::pool> auto& record, auto visit) {
  auto& [name, device, allocated, awaiting_free, reserved, notices, stats, sizes, order,
         tracks_awaiting_free, capacity, final_segments, plan, stated_settings, events_name_pools,
         named_tensors, derived_kind] = record;
  visit(name, device, allocated, awaiting_free, reserved, notices, stats, sizes, order,
        tracks_awaiting_free, capacity, final_segments, plan, stated_settings, events_name_pools,
        named_tensors);
}

void fields_of(is<model::named_tensor> auto& record, auto visit) {
  auto& [name, role, address, size] = record;
  visit(name, role, address, size);
}

/// Its private member rules out a binding, so tests/structure_test.sh looks for each name here.
void fields_of(is<model::event_table> auto& table, auto visit) {
  visit(table.kind, table.time, table.address, table.size, table.site, table.counter,
        table.position, table.thread, table.requested, table.step, table.tensor, table.stream,
        table.device_free, table.has_addresses, table.addresses_are_keys, table.has_counter,
        table.offset, table.private_pool);
}

void fields_of(is<model::allocator_stats> auto& record, auto visit) {
  auto& [reserved, stack_reserved, available, lifetime_peak, fragmentation, unusual_types,
         first_peak_reserved, has_fragmentation, from_xplane] = record;
  visit(reserved, stack_reserved, available, lifetime_peak, fragmentation, unusual_types,
        first_peak_reserved, has_fragmentation, from_xplane);
}

void fields_of(is<model::final_segment> auto& record, auto visit) {
  auto& [address, size, stream, private_pool, is_expandable, blocks, address_span] = record;
  visit(address, size, stream, private_pool, is_expandable, blocks, address_span);
}

void fields_of(is<model::final_block> auto& record, auto visit) {
  auto& [address, size, requested, site, state] = record;
  visit(address, size, requested, site, state);
}

// Compiled modules

void fields_of(is<model::compiled_module> auto& record, auto visit) {
  auto& [name, encoded] = record;
  visit(name, encoded);
}

void fields_of(is<model::module_run> auto& record, auto visit) {
  auto& [thread, begin, end, module_index, is_certain] = record;
  visit(thread, begin, end, module_index, is_certain);
}

void fields_of(is<model::plan_totals> auto& record, auto visit) {
  auto& [name, space, total, arguments, outputs, aliased, temporaries, constants, thread_locals] =
      record;
  visit(name, space, total, arguments, outputs, aliased, temporaries, constants, thread_locals);
}

// Paddle

void fields_of(is<model::paddle_tree> auto& record, auto visit) {
  auto& [spans, events, thread_ids, origin_ns, from_json] = record;
  visit(spans, events, thread_ids, origin_ns, from_json);
}

// These two are rows of columns, mapped as they lie in memory. Another layout is another version.
static_assert(sizeof(model::paddle_tree::span) == 32 &&
              offsetof(model::paddle_tree::span, type) == 28);
static_assert(sizeof(model::paddle_tree::event) == 72 &&
              offsetof(model::paddle_tree::event, kind) == 68);

void fields_of(is<model::paddle_tree::span> auto& record, auto visit) {
  auto& [stated_begin, stated_end, name, thread, parent, type] = record;
  visit(stated_begin, stated_end, name, thread, parent, type);
}

void fields_of(is<model::paddle_tree::event> auto& record, auto visit) {
  auto& [time_ns, address, size, counters, place, thread, span, kind] = record;
  visit(time_ns, address, size, counters, place, thread, span, kind);
}

// MegEngine

void fields_of(is<model::static_plan> auto& record, auto visit) {
  auto& [operators, graph] = record;
  visit(operators, graph);
}

void fields_of(is<model::static_plan::node> auto& record, auto visit) {
  auto& [name, type, inputs] = record;
  visit(name, type, inputs);
}

// TensorFlow

void fields_of(is<model::computation> auto& record, auto visit) {
  auto& [is_graph, nodes, elapsed_ns, idle_runs] = record;
  visit(is_graph, nodes, elapsed_ns, idle_runs);
}

void fields_of(is<model::graph_node> auto& record, auto visit) {
  auto& [name, op, device, compute_ns, memory_ns, runs, measured_ns, inputs, outputs, attributes] =
      record;
  visit(name, op, device, compute_ns, memory_ns, runs, measured_ns, inputs, outputs, attributes);
}

void fields_of(is<std::pair<model::string_id, model::string_id>> auto& attribute, auto visit) {
  visit(attribute.first, attribute.second);
}

void fields_of(is<model::idle_run> auto& record, auto visit) {
  auto& [node, device, time, position] = record;
  visit(node, device, time, position);
}

/// A list that may be absent is wrapped in a record, so that an empty one is still there.
template <typename T>
concept list = is<T, std::vector<typename T::value_type>>;

void fields_of(list auto& items, auto visit) { visit(items); }

/// Stored as an unsigned varint.
template <typename T>
concept code = std::unsigned_integral<T> || std::is_enum_v<T>;

}  // namespace memprof::pack
