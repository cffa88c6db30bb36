#pragma once

#include "memprof/analyze.hpp"
#include "questions/modules/fields.hpp"

namespace memprof::render {

void for_each_field(is<pool_summary> auto& pool, auto& field) {
  field.record("Pool", "One allocator on one device.");
  if constexpr (!is_table<decltype(field)>) field("name", pool.name);
  field("allocs", pool.allocs);
  field("frees", pool.frees);
  field("start_bytes", pool.start_bytes);
  field("peak_bytes", pool.peak_bytes);
  field("end_bytes", pool.end_bytes);
  field("sizes", sizes_field(pool.sizes_are_requested));
  field("peak_time_ns", pool.peak_time_ns);
  field("peak_step", pool.peak_step, any_number);
  field("peak_reserved_bytes", pool.peak_reserved_bytes);
  field("peak_awaiting_free_bytes", pool.peak_awaiting_free_bytes);
  field("ooms", pool.ooms);
  field("counter_peak_bytes", pool.counter_peak_bytes);
  field("lifetime_peak_bytes", pool.lifetime_peak_bytes, any_number);
  field("capacity_bytes", pool.capacity_bytes);
  field("stack_bytes_at_peak", pool.stack_bytes_at_peak);
  field("fragmentation_at_peak", pool.fragmentation_at_peak);
  if constexpr (!is_table<decltype(field)>) {
    field("at_peak", pool.at_peak);
    field("first_time_ns", pool.first_time_ns);
    field("last_time_ns", pool.last_time_ns);
    field("timeline", pool.timeline, {.is_lengthy = true});
    // Some saved results lack these two, so their reader sees to them.
    field("ended_by_oom", std::as_const(pool.ended_by_oom));
    field("doubts", std::as_const(pool.doubts));
    field("plan_of", if_known(pool.plan_of));
    field("peak_modules", pool.peak_modules);
    field("peak_plans", pool.peak_plans);
    field("purpose", pool.purpose, added_later);
    field("phases", pool.phases, added_later);
    field("arguments", pool.arguments, added_later);
  }
}

void for_each_field(is<history_marks> auto& history, auto& field) {
  field.record("History", "What tells the dumps of one process from those of another.");
  field("pid", history.pid);
  field("gpus", history.gpus);
  field("pool", history.pool);
  field("starts_empty", history.starts_empty);
  field("first_ns", history.first_ns);
  field("last_ns", history.last_ns);
  field("digests", history.digests, {.is_lengthy = true});
  field("lowest_address", in_hex{history.lowest_address});
  field("highest_address", in_hex{history.highest_address});
}

void for_each_field(trace_result<pool_summary> const& trace, auto& field) {
  field.record("AnalyzedTrace", {}, "Trace");
  for_each_field(part_of<trace_info>(trace), field);
  field("history", trace.history, {.is_lengthy = true});
  field("pools", trace.pools);
}

void for_each_field(result<pool_summary> const& answer, auto& field) {
  field.record("AnalyzeAnswer", {}, "Input");
  for_each_field(part_of<job_info>(answer), field);
  field("selection", answer.selection.text());
  field("traces", answer.traces);
  for_each_field(conclude(answer), field);
}

inline void add_rows(table_writer& out, result<pool_summary> const& answer) {
  add_pool_rows(out, answer);
}

}  // namespace memprof::render
