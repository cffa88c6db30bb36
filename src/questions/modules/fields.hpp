#pragma once

#include "memprof/modules.hpp"
#include "questions/modules/plans.hpp"
#include "render/data/rows.hpp"

namespace memprof::render {

void for_each_field(is<argument_root> auto& root, auto& field) {
  field.record("Arguments", "Those that share the root of their tree.");
  field("name", root.name);
  field("category", root.what);
  field("bytes", root.bytes);
  field("donated_bytes", root.donated_bytes);
  field("donatable_bytes", root.donatable_bytes);
}

void for_each_field(is<module_plan> auto& plan, auto& field) {
  field.record("Plan", "What XLA planned for one compiled module.");
  if constexpr (!is_table<decltype(field)>) field("name", plan.name);
  field("memory_space", plan.memory_space, any_number);
  field("peak_bytes", plan.peak_bytes);
  field("total_bytes", plan.total_bytes);
  field("argument_bytes", plan.argument_bytes);
  field("output_bytes", plan.output_bytes);
  field("aliased_bytes", plan.aliased_bytes);
  field("temporary_bytes", plan.temporary_bytes);
  field("constant_bytes", plan.constant_bytes);
  field("thread_local_bytes", plan.thread_local_bytes);
  field("padding_bytes", plan.padding_bytes, any_number);
  field("fragmentation_bytes", plan.fragmentation_bytes);
  if constexpr (!is_table<decltype(field)>) {
    field("at_peak", plan.at_peak);
    for_each_field(plan.buffers, field);
    field("arguments", plan.arguments, added_later);
  }
}

void for_each_field(located<module_plan> const& each, auto& field) {
  field.record("Module", "A plan, and the trace that holds it.");
  field("path", each.trace->path);
  field("rank", each.trace->rank);
  for_each_field(*each.pool, field);
}

void for_each_field(result<module_plan> const& answer, auto& field) {
  answer_fields("ModulesAnswer", answer, field);
  field("modules", questions::all_plans(answer));
}

inline void add_rows(table_writer& out, result<module_plan> const& answer) {
  add_pool_rows(out, answer);
}

}  // namespace memprof::render
