#pragma once

#include "memprof/plans.hpp"
#include "render/data/rows.hpp"

namespace memprof::render {

void for_each_field(plan_chunk const& chunk, auto& field) {
  field.record("Chunk");
  field("chunk", chunk.id);
  field("bytes", chunk.bytes);
  field("share", chunk.share);
  field("owner", chunk.owner);
}

void for_each_field(plan_peak const& peak, auto& field) {
  field.record("ArenaPeak", "One set of chunks that reaches the highest level.");
  field("position", peak.position);
  field("reached_by", peak.reached_by);
  if constexpr (!is_table<decltype(field)>) field("chunks", peak.chunks);
}

void for_each_field(plan_operator const& op, auto& field) {
  field.record("PlannedOperator");
  field("position", op.position);
  field("operator", op.name);
  field("live_bytes", op.live_bytes);
}

void for_each_field(pool_plan const& plan, auto& field) {
  field.record("Arena", "A static memory plan of MegEngine.");
  field("arena_bytes", plan.arena_bytes);
  field("weight_bytes", plan.weight_bytes);
  field("peak_bytes", plan.peak_bytes);
  field("operator_count", plan.operator_count);
  field("omitted_peaks", plan.omitted_peaks);
  field("peaks", plan.peaks);
  if (field.shows(!plan.operators.empty())) field("operators", plan.operators);
}

void for_each_field(result<pool_plan> const& answer, auto& field) {
  answer_fields("PlanAnswer", answer, field);
  field("pools", all_pools(answer));
}

inline void add_rows(table_writer& out, result<pool_plan> const& answer) {
  if (auto const plans = all_pools(answer);
      !plans.empty() && !plans.back().pool->operators.empty()) {
    add_list_rows(out, answer, &pool_plan::operators);
    return;
  }
  add_pool_rows<plan_peak, plan_chunk>(out, answer, [](pool_plan const& plan, auto add) {
    for (auto const& peak : plan.peaks) {
      for (auto const& chunk : peak.chunks) add(peak, chunk);
    }
  });
}

}  // namespace memprof::render
