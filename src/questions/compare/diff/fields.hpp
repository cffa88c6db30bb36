#pragma once

#include "questions/compare/fields.hpp"
#include "render/data/rows.hpp"

namespace memprof::render {

void for_each_field(category_change const& row, auto& field) {
  field.record("CategoryChange");
  field("category", row.what);
  field("old_bytes", row.old_bytes);
  field("new_bytes", row.new_bytes);
  field("delta_bytes", row.delta_bytes());
}

void for_each_field(pool_change const& pool, auto& field) {
  auto const& before = pool.old_pool ? *pool.old_pool : blank<pool_origin>;
  auto const& after = pool.new_pool ? *pool.new_pool : blank<pool_origin>;
  auto const& known = pool.new_pool ? after : before;
  field.record("PoolChange");
  field("old_path", if_known(before.path));
  field("path", if_known(after.path));
  field("rank", known.rank);
  field("old_name", if_known(before.name));
  field("name", known.name);
  field("old_peak_bytes", pool.old_peak_bytes);
  field("new_peak_bytes", pool.new_peak_bytes);
  field("peak_delta_bytes", pool.peak_delta_bytes());
  field("reserved_delta_bytes", pool.reserved_delta_bytes);
  if constexpr (!is_table<decltype(field)>) {
    field("sites", pool.sites);
    field("categories", pool.categories);
    field("old_phase", pool.old_phase);
    field("new_phase", pool.new_phase);
  }
}

void for_each_field(diff_result const& answer, auto& field) {
  field.record("DiffAnswer", {}, "Input");
  for_each_field(compared_input{&answer.new_input}, field);
  field("old", compared_input{&answer.old_input});
  field("pools", answer.pools);
  field("caveats", answer.caveats);
  for_each_field(conclude(answer), field);
}

inline void add_rows(table_writer& out, diff_result const& answer) {
  rows_of<pool_change, site_change> rows{out};
  for (auto const& pool : answer.pools) {
    for (auto const& site : pool.sites) rows.add(pool, site);
    if (pool.sites.empty()) rows.add(pool, site_change{{}, {}, row_kind::other});
  }
}

}  // namespace memprof::render
