#include "exports/curves/writers.hpp"
#include "exports/trace_names.hpp"
#include "render/data/json_stream.hpp"

namespace memprof::exports {

using namespace render;
using namespace replay;

namespace {

using all_curves = result<pool_curves>;

std::int64_t start_of(trace_result<pool_curves> const& trace) {
  auto start = trace.start_ns;
  for (auto const& pool : trace.pools) start = std::min(start, pool.levels.front().time_ns);
  return start;
}

/// Times count from here, since viewers round microseconds of the epoch.
std::optional<std::int64_t> earliest_start(all_curves const& answer) {
  std::optional<std::int64_t> earliest;
  for (auto const& trace : answer.traces) {
    if (trace.pools.empty() || !trace.has_clock) continue;
    earliest = std::min(earliest.value_or(INT64_MAX), start_of(trace));
  }
  return earliest;
}

/// The events of one trace.
struct process_writer {
  json_stream& json;
  std::size_t pid;
  std::int64_t origin_ns;

  void event(std::string_view phase, std::string_view name, std::int64_t time_ns,
             auto add_arguments) const {
    json.object([&] {
      json.field("ph", phase);
      json.field("name", name);
      json.field("pid", pid);
      json.key("ts").thousandths(static_cast<std::uint64_t>(time_ns) -
                                 static_cast<std::uint64_t>(origin_ns));
      if (phase == "i") json.field("s", "p");  // Across the process.
      json.key("args").object(add_arguments);
    });
  }

  void introduce(std::string_view name, std::int64_t sort_index) const {
    event("M", "process_name", origin_ns, [&] { json.field("name", name); });
    event("M", "process_sort_index", origin_ns, [&] { json.field("sort_index", sort_index); });
  }

  void counter(std::string_view pool, std::string_view series,
               std::span<sample const> samples) const {
    for (auto const& point : samples) {
      event("C", pool, point.time_ns, [&] { json.field(series, point.bytes); });
    }
  }

  void add(pool_curves const& pool, std::string_view series) const {
    counter(pool.name, series, pool.levels);
    counter(pool.name, "reserved", pool.reserved);
    event("i", "peak", pool.peak.time_ns, [&] {
      json.field("pool", pool.name);
      json.field("bytes", pool.peak.bytes);
    });
    for (auto const& oom : pool.ooms) {
      event("i", "out of memory", oom.time_ns, [&] {
        json.field("pool", pool.name);
        if (oom.bytes) json.field("requested_bytes", *oom.bytes);
        json.field("site", oom.site);
      });
    }
  }
};

}  // namespace

void write_perfetto(std::ostream& out, all_curves const& answer, timeline_options::curve which) {
  auto const names = trace_names(answer);
  auto const origin = earliest_start(answer);
  json_stream json{out};
  json.object([&] {
    json.key("traceEvents").array(std::views::iota(std::size_t{0}, names.size()), [&](auto i) {
      auto const& trace = answer.traces[i];
      if (trace.pools.empty()) return;
      process_writer const process{json, i + 1,
                                   trace.has_clock ? origin.value_or(0) : start_of(trace)};
      process.introduce(names[i], trace.rank.value_or(static_cast<std::int64_t>(i)));
      for (auto const& pool : trace.pools) process.add(pool, curve_name(which));
    });
    json.key("otherData").object([&] { json.field("origin_ns", origin); });
  });
}

}  // namespace memprof::exports
