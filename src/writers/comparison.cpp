#include "writers/comparison.hpp"

#include "writers/csv_table.hpp"
#include "writers/json_parts.hpp"
#include "writers/text_caveats.hpp"

// The JSON and CSV of `ranks`, `diff` and `check`.

namespace memprof::writers {
namespace {

std::string_view name_of(check_verdict verdict) {
  return name_among(verdict, "passed", "failed", "inconclusive");
}

/// One of the flat records below, for `add_fields` and `csv_table` to find.
template <typename Record>
struct flat {
  Record record{};
};

void list_fields(pool_origin const& pool, auto field) {
  field("path", pool.path);
  field("rank", pool.rank);
  field("host", if_known(pool.host));
  field("name", pool.name);
}

void list_fields(ranked_pool const& pool, auto field) {
  list_fields(static_cast<pool_origin const&>(pool), field);
  field("group", pool.group);
  field("peak_bytes", pool.peak_bytes);
  field("excess_bytes", pool.excess_bytes);
  field("headroom_bytes", pool.headroom_bytes);
}

void list_fields(site_excess const& row, auto field) {
  field("site", row.site);
  field("kind", writers::name_of(row.kind));
  field("bytes", row.bytes);
  field("peer_bytes", row.peer_bytes);
  field("excess_bytes", row.excess_bytes());
}

void list_fields(pool_change const& pool, auto field) {
  pool_origin const absent;
  auto const& before = pool.old_pool ? *pool.old_pool : absent;
  auto const& after = pool.new_pool ? *pool.new_pool : absent;
  auto const& either = pool.new_pool ? after : before;
  field("old_path", if_known(before.path));
  field("path", if_known(after.path));
  field("rank", either.rank);
  field("old_name", if_known(before.name));
  field("name", either.name);
  field("old_peak_bytes", pool.old_peak_bytes);
  field("new_peak_bytes", pool.new_peak_bytes);
  field("peak_delta_bytes", pool.peak_delta_bytes());
  field("reserved_delta_bytes", pool.reserved_delta_bytes);
}

void list_fields(site_change const& row, auto field) {
  field("site", if_known(row.site));
  field("old_site", if_known(row.old_site));
  field("kind", writers::name_of(row.kind));
  field("old_bytes", row.old_bytes);
  field("new_bytes", row.new_bytes);
  field("delta_bytes", row.delta_bytes());
}

void list_fields(checked_pool const& pool, auto field) {
  list_fields(static_cast<pool_origin const&>(pool), field);
  field("peak_bytes", pool.peak_bytes);
  field("limit_bytes", pool.limit_bytes);
  field("baseline_bytes", pool.baseline_bytes);
  field("passed", pool.passed());
}

/// The columns that end a CSV row: what was concluded, and the site most to blame.
struct judgement {
  std::string_view verdict;
  std::string_view site;
  std::optional<std::int64_t> site_bytes;
};

void list_fields(judgement const& found, auto field) {
  field("verdict", found.verdict);
  field("site", found.site);
  field("site_bytes", found.site_bytes);
}

/// In CSV, these follow the judgement.
struct check_details {
  std::string_view baseline_path;
  bool ended_by_oom = false;
};

void list_fields(check_details const& pool, auto field) {
  field("baseline_path", if_known(pool.baseline_path));
  field("ended_by_oom", pool.ended_by_oom);
}

template <typename Record>
void for_each_field(flat<Record> const& wrapped, auto field) {
  list_fields(wrapped.record, field);
}

void add_flat(json_stream& json, auto const& record) {
  list_fields(record, [&](std::string_view name, auto const& value) { json.field(name, value); });
}

void add_list(json_stream& json, std::string_view name, auto const& records) {
  json.key(name).array(records,
                       [&](auto const& each) { json.object([&] { add_flat(json, each); }); });
}

void add_input(json_stream& json, input_report const& input) {
  add_job(json, input);
  json.field("options", input.selection);
  json.key("traces").array(
      input.traces, [&](auto const& trace) { json.object([&] { add_trace(json, trace); }); });
}

void add_caveats(json_stream& json, std::span<caveat const> caveats) {
  json.key("caveats").array(caveats, [&](caveat const& doubt) {
    json.object([&] {
      json.field("kind", writers::name_of(doubt.kind));
      json.field("gap", doubt.is_gap());
      json.field("old", doubt.is_of_old);
      add_values(json, "ranks", doubt.ranks);
      add_values(json, "paths", doubt.paths);
      json.field("problem", if_known(doubt.problem));
      json.field("text", caveat_text(doubt, {}, {}));
    });
  });
}

}  // namespace

void write_json(std::ostream& out, ranks_result const& answer) {
  json_stream json{out};
  json.object([&] {
    add_input(json, answer.input);
    json.key("outliers").array(answer.outliers, [&](outlier const& odd) {
      json.object([&] {
        add_flat(json, answer.pools[odd.pool]);
        add_list(json, "sites", odd.sites);
      });
    });
    json.key("groups").array(answer.groups, [&](rank_group const& group) {
      json.object([&] {
        json.field("format", group.format);
        json.field("usual_peak_bytes", group.usual_peak_bytes);
        json.field("noise_bytes", group.noise_bytes);
        json.key("ranks").array(group.pools, [&](auto i) { json.value(answer.pools[i].rank); });
      });
    });
    add_list(json, "pools", answer.pools);
    add_caveats(json, answer.caveats);
  });
}

void write_json(std::ostream& out, diff_result const& answer) {
  json_stream json{out};
  json.object([&] {
    add_input(json, answer.new_input);
    json.key("old").object([&] { add_input(json, answer.old_input); });
    json.key("pools").array(answer.pools, [&](pool_change const& pool) {
      json.object([&] {
        add_flat(json, pool);
        add_list(json, "sites", pool.sites);
      });
    });
    add_caveats(json, answer.caveats);
  });
}

void write_json(std::ostream& out, check_result const& answer) {
  json_stream json{out};
  json.object([&] {
    json.field("verdict", name_of(answer.verdict));
    add_input(json, answer.input);
    if (answer.baseline) {
      json.key("old").object([&] { add_input(json, *answer.baseline); });
    } else {
      json.field("old", std::optional<int>{});
    }
    json.key("pools").array(answer.pools, [&](checked_pool const& pool) {
      json.object([&] {
        add_flat(json, pool);
        json.field("verdict", name_of(pool.verdict));
        add_flat(json, check_details{pool.baseline_path, pool.ended_by_oom});
        add_list(json, "sites", pool.changes);
        add_records(json, "at_peak", pool.at_peak);
      });
    });
    add_caveats(json, answer.caveats);
  });
}

void write_csv(std::ostream& out, ranks_result const& answer) {
  std::vector<judgement> found;
  found.reserve(answer.pools.size());
  for (auto const& pool : answer.pools) {
    found.push_back({answer.groups[pool.group].pools.size() > 1 ? "usual" : "no_peer", {}, {}});
  }
  for (auto const& [pool, sites] : answer.outliers) {
    found[pool] = {"outlier", sites.front().site, sites.front().excess_bytes()};
  }
  csv_table<flat<ranked_pool>, flat<judgement>> table{out};
  for (std::size_t i = 0; i < found.size(); ++i) table.add({answer.pools[i]}, {found[i]});
}

void write_csv(std::ostream& out, diff_result const& answer) {
  csv_table<flat<pool_change>, flat<site_change>> table{out};
  for (auto const& pool : answer.pools) {
    flat<pool_change> const leading{pool};
    for (auto const& site : pool.sites) table.add(leading, {site});
    if (pool.sites.empty())
      table.add(leading, {{.site = {}, .old_site = {}, .kind = row_kind::other}});
  }
}

void write_csv(std::ostream& out, check_result const& answer) {
  csv_table<flat<checked_pool>, flat<judgement>, flat<check_details>> table{out};
  for (auto const& pool : answer.pools) {
    judgement found{name_of(answer.verdict), {}, {}};
    if (!pool.changes.empty()) {
      found = {found.verdict, pool.changes.front().site, pool.changes.front().delta_bytes()};
    } else if (!pool.at_peak.empty()) {
      found = {found.verdict, pool.at_peak.front().site, pool.at_peak.front().bytes};
    }
    table.add({pool}, {found}, {{pool.baseline_path, pool.ended_by_oom}});
  }
}

}  // namespace memprof::writers
