#pragma once

#include "questions/growth/parts.hpp"
#include "render/data/rows.hpp"

namespace memprof {

constexpr auto names_of(growth_verdict /*unused*/) {
  return render::name_list("leak", "sawtooth", "rising_reserved", "rising_peak", "steady",
                           "unknown");
}
constexpr auto names_of(growth_cause /*unused*/) {
  return render::name_list("leak", "larger_blocks", "turnover", "released", "sawtooth",
                           "levelled_off");
}
constexpr auto names_of(step_source /*unused*/) {
  return render::name_list("", "step_ids", "optimizer", "repetition", "time", "numbered_dumps",
                           "dumps");
}

}  // namespace memprof

namespace memprof::render {

void for_each_field(growing_site const& site, auto& field) {
  field.record("GrowingSite");
  field("site", site.site);
  field("kind", site.kind);
  field("cause", site.cause);
  field("bytes_per_step", site.bytes_per_step);
  field("gained_bytes", site.gained_bytes);
  field("gained_blocks", site.gained_blocks);
  field("jumps", site.jumps);
  field("streams", site.streams);
  field("freed_by", if_known(site.freed_by));
  field("category", site.purpose);
}

void for_each_field(step_levels const& levels, auto& field) {
  field.record("StepLevels");
  field("step", levels.step);
  field("end_bytes", levels.end_bytes);
  field("peak_bytes", levels.peak_bytes);
  field("reserved_bytes", levels.reserved_bytes);
}

void for_each_field(pool_growth const& pool, auto& field) {
  auto const if_judged = [&](std::int64_t value) {
    return pool.verdict == growth_verdict::unknown ? std::nullopt : std::optional{value};
  };
  field.record("PoolGrowth");
  field("verdict", pool.verdict);
  field("why_unknown", if_known(pool.why_unknown));
  field("step_source", pool.source);
  field("step_mark", if_known(pool.step_mark));
  field("steps", pool.steps);
  field("leaked_bytes_per_step", if_judged(pool.leaked_bytes_per_step));
  field("peak_bytes_per_step", if_judged(pool.peak_bytes_per_step));
  field("capacity_bytes", pool.capacity_bytes);
  field("steps_left", pool.steps_left);
  field("ran_out", pool.ran_out);
  if constexpr (!is_table<decltype(field)>) {
    field("reserved_bytes_per_step", if_judged(pool.reserved_bytes_per_step));
    field("step_ns", pool.step_ns);
    field("after_step", pool.after_step, any_number);
    field("sites", pool.sites);
    field("levels", pool.levels, {.is_lengthy = true});
  }
}

void for_each_field(questions::job_leak const& leak, auto& field) {
  field.record("Leak", "A site that leaks, and the pool in which it leaks fastest.");
  for_each_field(*leak.site, field);
  field("path", leak.trace->path);
  field("rank", leak.trace->rank);
  field("pool", leak.pool->name);
  field("per", questions::unit_of(*leak.pool));
  field("bytes_per_second", questions::per_second(*leak.pool, leak.site->bytes_per_step));
  field("steps_left", leak.pool->steps_left);
  field("ranks", leak.ranks);
}

void for_each_field(result<pool_growth> const& answer, auto& field) {
  answer_fields("GrowthAnswer", answer, field);
  field("leaks", questions::all_leaks(answer));
  field("pools", all_pools(answer));
  for_each_field(conclude(answer), field);
}

inline void add_rows(table_writer& out, result<pool_growth> const& answer) {
  add_pool_rows<pool_growth, growing_site>(out, answer, [](pool_growth const& pool, auto add) {
    for (auto const& site : pool.sites) add(pool, site);
    if (pool.sites.empty()) add(pool, nullptr);
  });
}

}  // namespace memprof::render
