#pragma once

#include "memprof/whatif.hpp"
#include "render/data/rows.hpp"

namespace memprof {

constexpr auto names_of(confirmation /*unused*/) {
  return render::name_list("yes", "partly", "no");
}
constexpr auto names_of(replay_start /*unused*/) {
  return render::name_list("empty", "recorded", "repacked");
}
constexpr auto names_of(setting_source /*unused*/) {
  return render::name_list("stated", "segments", "addresses", "assumed");
}
constexpr auto names_of(limit_source /*unused*/) {
  return render::name_list("", "capacity", "oom");
}

}  // namespace memprof

namespace memprof::render {

struct listed_setting {
  setting_outcome const* outcome = &blank<setting_outcome>;
  bool is_best = false;
};

inline std::vector<listed_setting> settings_of(pool_whatif const& pool) {
  std::vector<listed_setting> rows;
  rows.reserve(pool.settings.size());
  for (auto const& each : pool.settings) rows.push_back({&each, rows.size() == pool.best});
  return rows;
}

void for_each_field(listed_setting const& row, auto& field) {
  auto const& outcome = *row.outcome;
  auto const at_failure = [&](std::int64_t replay_failure::* figure) {
    return outcome.failure ? std::optional{*outcome.failure.*figure} : std::nullopt;
  };
  field.record("Setting", "A replay under one value of PYTORCH_CUDA_ALLOC_CONF.");
  field("setting", outcome.setting);
  field("recorded", outcome.is_recorded);
  field("best", row.is_best);
  field("confirmed", outcome.model);
  field("start", outcome.start);
  field("peak_reserved_bytes", outcome.peak_reserved_bytes);
  field("peak_allocated_bytes", outcome.peak_allocated_bytes);
  field("unlimited_reserved_bytes", outcome.unlimited_reserved_bytes);
  field("fits", outcome.fits);
  field("retries", outcome.retries);
  field("failure_time_ns", outcome.failure ? outcome.failure->time_ns : std::nullopt);
  field("failure_requested_bytes", at_failure(&replay_failure::requested_bytes));
  field("failure_allocated_bytes", at_failure(&replay_failure::allocated_bytes));
  field("failure_reserved_bytes", at_failure(&replay_failure::reserved_bytes));
}

void for_each_field(pool_whatif const& pool, auto& field) {
  field.record("PoolReplay");
  if constexpr (!is_table<decltype(field)>) {  // A table has those of each setting.
    field("peak_reserved_bytes", pool.peak_reserved_bytes);
    field("peak_allocated_bytes", pool.peak_allocated_bytes);
  }
  field("allocs", pool.allocs);
  field("addresses_reproduced", pool.addresses_reproduced);
  field("recorded_setting_from", pool.source);
  field("recorded_reserved_bytes", pool.recorded_reserved_bytes);
  field("replayed_reserved_bytes", pool.replayed_reserved_bytes);
  field("margin_bytes", pool.margin_bytes);
  field("needed_bytes", pool.needed_bytes);
  field("ooms", pool.ooms);
  field("limit_bytes", pool.limit_bytes);
  field("limit_from", pool.limit_from);
  if constexpr (!is_table<decltype(field)>) {
    field("settings", settings_of(pool));
    field("caveats", pool.caveats);
  }
}

void for_each_field(result<pool_whatif> const& answer, auto& field) {
  answer_fields("WhatIfAnswer", answer, field);
  field("pools", all_pools(answer));
  for_each_field(conclude(answer), field);
}

inline void add_rows(table_writer& out, result<pool_whatif> const& answer) {
  add_pool_rows<listed_setting, pool_whatif>(out, answer, [](pool_whatif const& pool, auto add) {
    for (auto const& setting : settings_of(pool)) add(setting, pool);
  });
}

}  // namespace memprof::render
