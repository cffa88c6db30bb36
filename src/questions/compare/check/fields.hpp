#pragma once

#include <set>

#include "memprof/check.hpp"
#include "questions/compare/fields.hpp"
#include "render/data/rows.hpp"

namespace memprof {

constexpr auto names_of(check_verdict /*unused*/) {
  return render::name_list("passed", "failed", "inconclusive");
}

constexpr auto names_of(limit_kind /*unused*/) {
  return render::name_list("reserved", "category", "leak");
}

}  // namespace memprof

namespace memprof::render {

void for_each_field(checked_limit const& limit, auto& field) {
  field.record("CheckedLimit");
  for_each_field(part_of<pool_origin>(limit), field);
  field("on", limit.on);
  field("category", limit.purpose);
  field("verdict", limit.verdict);
  field("bytes", limit.bytes);
  field("limit_bytes", limit.limit_bytes);
}

/// A table has a `judgement` in place of the pool's own verdict and its lists.
struct listed_check {
  checked_pool const* pool = &blank<checked_pool>;
  judgement found{};
  bool keeps_other_limits = true;
};

void for_each_field(listed_check const& row, auto& field) {
  auto const& pool = *row.pool;
  field.record("CheckedPool");
  for_each_field(part_of<pool_origin>(pool), field);
  field("peak_bytes", pool.peak_bytes);
  field("limit_bytes", pool.limit_bytes);
  field("baseline_bytes", pool.baseline_bytes);
  field("passed", pool.passed() && row.keeps_other_limits);
  is_table<decltype(field)> ? for_each_field(row.found, field) : field("verdict", pool.verdict);
  field("baseline_path", if_known(pool.baseline_path));
  field("ended_by_oom", pool.ended_by_oom);
  if constexpr (!is_table<decltype(field)>) {
    field("sites", pool.changes);
    field("at_peak", pool.at_peak);
  }
}

void for_each_field(check_result const& answer, auto& field) {
  field.record("CheckAnswer", {}, "Input");
  field("verdict", answer.verdict);
  for_each_field(compared_input{&answer.input}, field);
  field("old", answer.baseline ? std::optional{compared_input{&*answer.baseline}} : std::nullopt);
  field("pools",
        std::views::transform(answer.pools, [](auto const& pool) { return listed_check{&pool}; }));
  field("limits", answer.limits);
  field("caveats", answer.caveats);
  for_each_field(conclude(answer), field);
}

inline void add_rows(table_writer& out, check_result const& answer) {
  rows_of<listed_check> rows{out};
  std::set<std::pair<std::string, std::string>> beyond_a_limit;
  for (auto const& limit : answer.limits) {
    if (limit.verdict != check_verdict::passed) beyond_a_limit.emplace(limit.path, limit.name);
  }
  for (auto const& pool : answer.pools) {
    judgement found{name_of(answer.verdict)};
    if (!pool.changes.empty()) {
      found = {found.verdict, pool.changes.front().site, pool.changes.front().delta_bytes()};
    } else if (!pool.at_peak.empty()) {
      found = {found.verdict, pool.at_peak.front().site, pool.at_peak.front().bytes};
    }
    rows.add(listed_check{&pool, found, !beyond_a_limit.contains({pool.path, pool.name})});
  }
}

}  // namespace memprof::render
