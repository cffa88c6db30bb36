#include "analysis/oom_groups.hpp"
#include "writers/csv_table.hpp"
#include "writers/json_parts.hpp"
#include "writers/oom.hpp"

namespace memprof::writers {
namespace {

/// The request that failed; empty at a peak.
struct request_fields {
  failed_allocation const* failure = nullptr;
};

struct state_fields {
  memory_state state;
};

struct pool_fields {
  bool sizes_are_requested = false;
  std::optional<std::int64_t> capacity_bytes;
};

pool_fields fields_of(pool_ooms const& pool) {
  return {pool.sizes_are_requested, pool.capacity_bytes};
}

void for_each_field(request_fields request, auto field) {
  auto const* failure = request.failure;
  field("requested_bytes", failure ? failure->requested_bytes : std::nullopt);
  field("verdict", failure ? name_of(failure->verdict) : "");
  field("site", failure ? std::string_view{failure->site} : "");
  field("allocs_after", failure ? std::optional{failure->allocs_after} : std::nullopt);
}

void for_each_field(state_fields const& fields, auto field) {
  auto const& state = fields.state;
  field("time_ns", state.time_ns);
  field("step", state.step);
  field("live_bytes", state.live_bytes);
  field("awaiting_free_bytes", state.awaiting_free_bytes);
  field("padding_bytes", state.padding_bytes);
  field("fragmented_bytes", state.fragmented_bytes);
  field("largest_hole_bytes", state.largest_hole_bytes);
  field("private_pool_bytes", state.private_pool_bytes);
  field("reserved_bytes", state.reserved_bytes);
  field("device_free_bytes", state.device_free_bytes);
  field("outside_bytes", state.outside_bytes);
}

void for_each_field(pool_fields const& pool, auto field) {
  field("capacity_bytes", pool.capacity_bytes);
  field("sizes", std::string_view{pool.sizes_are_requested ? "requested" : "whole_blocks"});
}

void add_origin(json_stream& json, trace_info const& trace, pool_ooms const& pool) {
  json.field("path", trace.path);
  json.field("rank", trace.rank);
  json.field("pool", pool.name);
}

void add_state(json_stream& json, memory_state const& state, pool_ooms const& pool) {
  add_fields(json, state_fields{state});
  add_fields(json, fields_of(pool));
  if (state.sites) {
    add_records(json, "sites", *state.sites);
  } else {
    json.field("sites", std::optional<int>{});
  }
}

void add_failure(json_stream& json, analysis::located_failure each) {
  add_origin(json, *each.trace, *each.pool);
  add_fields(json, request_fields{each.failure});
  add_state(json, *each.failure, *each.pool);
  json.key("stack").array(*each.failure->stack, [&](stack_frame const& frame) {
    json.object([&] {
      json.field("function", frame.function);
      json.field("file", if_known(frame.file));
      json.field("line", frame.line > 0 ? std::optional{frame.line} : std::nullopt);
    });
  });
}

void add_group(json_stream& json, analysis::failure_group const& group) {
  auto const* failure = group.earliest.failure;
  json.field("site", failure->site);
  json.field("verdict", name_of(failure->verdict));
  json.field("failures", group.failures);
  json.field("least_requested_bytes", group.least_requested_bytes);
  json.field("most_requested_bytes", group.most_requested_bytes);
  add_values(json, "ranks", group.ranks);
  json.key("earliest").object([&] {
    add_origin(json, *group.earliest.trace, *group.earliest.pool);
    json.field("time_ns", failure->time_ns);
  });
}

}  // namespace

void write_json(std::ostream& out, result<pool_ooms> const& answer) {
  auto const failures = analysis::all_failures(answer);
  json_stream json{out};
  json.object([&] {
    add_job(json, answer);
    json.key("traces").array(
        answer.traces, [&](auto const& trace) { json.object([&] { add_trace(json, trace); }); });
    json.key("ooms").array(failures,
                           [&](auto each) { json.object([&] { add_failure(json, each); }); });
    json.key("groups").array(analysis::group_failures(failures), [&](auto const& group) {
      json.object([&] { add_group(json, group); });
    });
    json.key("peaks").array(answer.traces, [&](auto const& trace) {
      for (auto const& pool : trace.pools) {
        if (!pool.at_peak) continue;
        json.object([&] {
          add_origin(json, trace, pool);
          json.field("has_history", pool.has_history);
          json.field("records_failures", pool.records_failures);
          add_state(json, *pool.at_peak, pool);
        });
      }
    });
  });
}

void write_csv(std::ostream& out, result<pool_ooms> const& answer) {
  csv_table<origin, request_fields, state_fields, pool_fields> table{out};
  for_each_pool(answer, [&](origin const& from, pool_ooms const& pool) {
    for (auto const& failure : pool.failures)
      table.add(from, {&failure}, {failure}, fields_of(pool));
    if (pool.at_peak) table.add(from, {}, {*pool.at_peak}, fields_of(pool));
  });
}

}  // namespace memprof::writers
