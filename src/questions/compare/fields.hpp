#pragma once

#include "questions/compare/caveat_kinds.hpp"
#include "questions/compare/text.hpp"
#include "render/common_fields.hpp"

// The records that `ranks`, `diff` and `check` share.

namespace memprof::render {

void for_each_field(pool_origin const& pool, auto& field) {
  field("path", pool.path);
  field("rank", pool.rank);
  field("host", if_known(pool.host));
  field("name", pool.name);
}

void for_each_field(site_change const& row, auto& field) {
  field.record("SiteChange");
  field("site", if_known(row.site));
  field("old_site", if_known(row.old_site));
  field("kind", row.kind);
  field("old_bytes", row.old_bytes);
  field("new_bytes", row.new_bytes);
  field("delta_bytes", row.delta_bytes());
}

void for_each_field(caveat const& doubt, auto& field) {
  field.record("Caveat", "A reason to trust a comparison less.");
  field("kind", doubt.kind);
  field("gap", doubt.is_gap());
  field("old", doubt.is_of_old);
  field("ranks", doubt.ranks);
  field("paths", doubt.paths);
  field("problem", if_known(doubt.problem));
  field("text", questions::describe_caveat(doubt, {}, {}));
}

struct compared_input {
  input_report const* input = &blank<input_report>;
};

void for_each_field(compared_input const& side, auto& field) {
  field.record("ComparedInput", {}, "Input");
  for_each_field(part_of<job_info>(*side.input), field);
  field("options", side.input->selection.text());
  field("traces", side.input->traces);
}

/// Columns that only a table has: what was concluded, and the site most to blame.
struct judgement {
  std::string_view verdict{};
  std::string_view site{};
  std::optional<std::int64_t> site_bytes{};
};

void for_each_field(judgement const& found, auto& field) {
  field("verdict", found.verdict);
  field("site", found.site);
  field("site_bytes", found.site_bytes);
}

}  // namespace memprof::render
