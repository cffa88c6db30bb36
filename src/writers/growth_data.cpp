#include "analysis/leaks.hpp"
#include "writers/csv_table.hpp"
#include "writers/growth.hpp"
#include "writers/json_parts.hpp"

namespace memprof::writers {
namespace {

struct pool_fields {
  pool_growth const* pool = nullptr;
};

/// Empty in the one row of a pool where no site grows.
struct site_fields {
  growing_site const* site = nullptr;
};

void for_each_field(pool_fields fields, auto field) {
  pool_growth const blank;
  auto const& pool = fields.pool ? *fields.pool : blank;
  auto const if_judged = [&](std::int64_t value) {
    return pool.verdict == growth_verdict::unknown ? std::nullopt : std::optional{value};
  };
  field("verdict", name_among(pool.verdict, "leak", "rising_peak", "steady", "unknown"));
  field("why_unknown", if_known(pool.why_unknown));
  field("step_source", if_known(name_among(pool.source, "", "step_ids", "optimizer", "repetition",
                                           "numbered_dumps", "dumps")));
  field("step_mark", if_known(pool.step_mark));
  field("steps", pool.steps);
  field("leaked_bytes_per_step", if_judged(pool.leaked_bytes_per_step));
  field("peak_bytes_per_step", if_judged(pool.peak_bytes_per_step));
  field("capacity_bytes", pool.capacity_bytes);
  field("steps_left", pool.steps_left);
  field("ran_out", pool.ran_out);
}

void for_each_field(site_fields fields, auto field) {
  auto const* site = fields.site;
  field("site", site ? std::string_view{site->site} : "");
  field("kind", site ? name_of(site->kind) : "");
  field("cause",
        site ? name_among(site->cause, "leak", "larger_blocks", "turnover", "released") : "");
  field("bytes_per_step", site ? std::optional{site->bytes_per_step} : std::nullopt);
  field("gained_bytes", site ? std::optional{site->gained_bytes} : std::nullopt);
  field("gained_blocks", site ? site->gained_blocks : std::nullopt);
}

void add_leak(json_stream& json, analysis::job_leak const& leak) {
  add_fields(json, site_fields{leak.site});
  json.field("path", leak.trace->path);
  json.field("rank", leak.trace->rank);
  json.field("pool", leak.pool->name);
  json.field("per", std::string_view{leak.pool->source == step_source::dumps ? "dump" : "step"});
  json.field("steps_left", leak.pool->steps_left);
  add_values(json, "ranks", leak.ranks);
}

void add_pool(json_stream& json, trace_info const& trace, pool_growth const& pool) {
  json.field("path", trace.path);
  json.field("rank", trace.rank);
  json.field("name", pool.name);
  add_fields(json, pool_fields{&pool});
  json.key("sites").array(pool.sites, [&](growing_site const& site) {
    json.object([&] { add_fields(json, site_fields{&site}); });
  });
  json.key("levels").array(pool.levels, [&](step_levels const& levels) {
    json.object([&] {
      json.field("step", levels.step);
      json.field("end_bytes", levels.end_bytes);
      json.field("peak_bytes", levels.peak_bytes);
    });
  });
}

}  // namespace

void write_json(std::ostream& out, result<pool_growth> const& answer) {
  json_stream json{out};
  json.object([&] {
    add_job(json, answer);
    json.key("traces").array(
        answer.traces, [&](auto const& trace) { json.object([&] { add_trace(json, trace); }); });
    json.key("leaks").array(analysis::all_leaks(answer),
                            [&](auto const& leak) { json.object([&] { add_leak(json, leak); }); });
    json.key("pools").array(answer.traces, [&](auto const& trace) {
      for (auto const& pool : trace.pools) json.object([&] { add_pool(json, trace, pool); });
    });
  });
}

void write_csv(std::ostream& out, result<pool_growth> const& answer) {
  csv_table<origin, pool_fields, site_fields> table{out};
  for_each_pool(answer, [&](origin const& from, pool_growth const& pool) {
    for (auto const& site : pool.sites) table.add(from, {&pool}, {&site});
    if (pool.sites.empty()) table.add(from, {&pool}, {});
  });
}

}  // namespace memprof::writers
