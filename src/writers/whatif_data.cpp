#include "writers/csv_table.hpp"
#include "writers/json_parts.hpp"
#include "writers/whatif.hpp"

namespace memprof::writers {
namespace {

/// What JSON says once of a pool, and CSV in each of its rows.
struct pool_facts {
  pool_whatif const* pool = nullptr;
};

void for_each_field(pool_facts facts, auto field) {
  static pool_whatif const blank;
  auto const& pool = facts.pool ? *facts.pool : blank;
  field("allocs", pool.allocs);
  field("addresses_reproduced", pool.addresses_reproduced);
  field("recorded_setting_from", name_of(pool.source));
  field("recorded_reserved_bytes", pool.recorded_reserved_bytes);
  field("replayed_reserved_bytes", pool.replayed_reserved_bytes);
  field("margin_bytes", pool.margin_bytes);
  field("needed_bytes", pool.needed_bytes);
  field("ooms", pool.ooms);
  field("limit_bytes", pool.limit_bytes);
  field("limit_from",
        if_known(pool.limit_bytes ? name_among(pool.limit_is_from_oom, "capacity", "oom") : ""));
}

struct setting_row {
  setting_outcome outcome;
  bool is_best = false;
};

void for_each_field(setting_row const& row, auto field) {
  auto const& outcome = row.outcome;
  auto const at_failure = [&](std::int64_t replay_failure::* figure) {
    return outcome.failure ? std::optional{*outcome.failure.*figure} : std::nullopt;
  };
  field("setting", outcome.setting);
  field("recorded", outcome.is_recorded);
  field("best", row.is_best);
  field("confirmed", name_of(outcome.model));
  field("start", name_of(outcome.start));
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

std::vector<setting_row> rows_of(pool_whatif const& pool) {
  std::vector<setting_row> rows;
  rows.reserve(pool.settings.size());
  for (auto const& each : pool.settings) rows.push_back({each, rows.size() == pool.best});
  return rows;
}

}  // namespace

void write_json(std::ostream& out, result<pool_whatif> const& answer) {
  write_flat(out, answer, [](json_stream& json, pool_whatif const& pool) {
    json.field("peak_reserved_bytes", pool.peak_reserved_bytes);
    json.field("peak_allocated_bytes", pool.peak_allocated_bytes);
    add_fields(json, pool_facts{&pool});
    add_records(json, "settings", rows_of(pool));
    add_values(json, "caveats", pool.caveats);
  });
}

void write_csv(std::ostream& out, result<pool_whatif> const& answer) {
  csv_table<origin, setting_row, pool_facts> table{out};
  for_each_pool(answer, [&](origin const& from, pool_whatif const& pool) {
    for (auto const& row : rows_of(pool)) table.add(from, row, {&pool});
  });
}

}  // namespace memprof::writers
