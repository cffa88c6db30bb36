#pragma once

#include "writers/fields.hpp"
#include "writers/json_stream.hpp"

// What the JSON of all commands shares.

namespace memprof::writers {

inline constexpr int schema = 1;

void add_fields(json_stream& json, auto const& record) {
  // The lambda's namespace lets this find a `for_each_field` that is declared later.
  for_each_field(record,
                 [&](std::string_view name, auto const& value) { json.field(name, value); });
}

void add_records(json_stream& json, std::string_view name, auto const& records) {
  json.key(name).array(records,
                       [&](auto const& record) { json.object([&] { add_fields(json, record); }); });
}

void add_values(json_stream& json, std::string_view name, auto const& values) {
  json.key(name).array(values, [&](auto const& value) { json.value(value); });
}

inline void add_job(json_stream& json, job_info const& job) {
  json.field("schema", schema);
  json.field("backend", job.backend);
  add_values(json, "missing_ranks", job.missing_ranks);
  if (!job.shards) {
    json.field("shards", std::optional<int>{});
    return;
  }
  json.key("shards").object([&] {
    json.field("job", job.shards->job);
    json.field("count", job.shards->count);
    add_values(json, "held", job.shards->held);
  });
}

inline void add_trace(json_stream& json, trace_info const& trace) {
  json.field("path", trace.path);
  json.field("format", if_known(trace.format));
  json.field("host", if_known(trace.host));
  json.field("rank", trace.rank);
  json.field("world_size", trace.world_size);
  json.field("dump", trace.dump);
  json.field("latest", trace.is_latest);
  json.field("start_ns", trace.start_ns);
  json.field("end_ns", trace.end_ns);
  json.field("clock", std::string_view{trace.has_clock ? "time" : "index"});
  json.field("status", name_of(trace.status));
  json.field("error", if_known(trace.error));
  json.field("remark", if_known(trace.remark));
  auto const& end = trace.ended_early;
  json.field("ended_at_byte", end ? std::optional{end->byte} : std::nullopt);
  json.field("ended_because", if_known(end ? std::string_view{end->cause} : ""));
  json.field("peak_doubt", if_known(name_of(trace.peak_doubt)));
  json.key("problems").object([&] {
    for (auto const& problem : trace.problems) json.field(problem.name, problem.count);
  });
}

/// The layout of every query but `analyze`: all pools in one list, each with its trace's path.
template <typename Pool, typename AddPool>
void write_flat(std::ostream& out, result<Pool> const& answer, AddPool add_pool) {
  json_stream json{out};
  json.object([&] {
    add_job(json, answer);
    json.key("traces").array(
        answer.traces, [&](auto const& trace) { json.object([&] { add_trace(json, trace); }); });
    json.key("pools").array(answer.traces, [&](auto const& trace) {
      for (auto const& pool : trace.pools) {
        json.object([&] {
          json.field("path", trace.path);
          json.field("rank", trace.rank);
          json.field("name", pool.name);
          add_pool(json, pool);
        });
      }
    });
  });
}

}  // namespace memprof::writers
