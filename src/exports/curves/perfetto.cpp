#include "exports/curves/writers.hpp"
#include "exports/trace_names.hpp"
#include "render/data/json_stream.hpp"
#include "render/fields.hpp"

namespace memprof::exports {

using namespace render;
using namespace replay;

namespace {

using all_tracks = result<pool_tracks>;

std::int64_t start_of(trace_result<pool_tracks> const& trace) {
  auto start = trace.start_ns;
  for (auto const& pool : trace.pools) start = std::min(start, pool.levels.front().time_ns);
  return start;
}

/// Times count from here, since viewers round microseconds of the epoch.
std::optional<std::int64_t> earliest_start(all_tracks const& answer) {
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
  std::size_t tracks = 0;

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

  /// A thread, which is what the format has for a row of spans.
  std::size_t add_track(std::string_view pool, std::string_view what) {
    ++tracks;
    json.object([&] {
      json.field("ph", "M");
      json.field("name", "thread_name");
      json.field("pid", pid);
      json.field("tid", tracks);
      json.key("args").object([&] { json.field("name", fmt::format("{} {}", pool, what)); });
    });
    return tracks;
  }

  void add_span(std::size_t track, named_span const& span, auto add_arguments) const {
    json.object([&] {
      json.field("ph", "X");
      json.field("name", span.name);
      json.field("pid", pid);
      json.field("tid", track);
      json.key("ts").thousandths(static_cast<std::uint64_t>(span.begin_ns) -
                                 static_cast<std::uint64_t>(origin_ns));
      json.key("dur").thousandths(static_cast<std::uint64_t>(span.end_ns - span.begin_ns));
      json.key("args").object(add_arguments);
    });
  }

  void add_spans(std::string_view pool, std::string_view what, std::span<named_span const> spans) {
    if (spans.empty()) return;
    auto const track = add_track(pool, what);
    for (auto const& span : spans) add_span(track, span, [] {});
  }

  /// Spans of one track must not overlap, so each block takes the first track that is free.
  void add_blocks(pool_tracks const& pool) {
    auto const first = tracks + 1;
    std::vector<std::int64_t> busy_until;
    for (auto const& block : pool.blocks) {
      auto const is_free = [&](auto until) { return until < block.begin_ns; };
      auto const row =
          static_cast<std::size_t>(std::ranges::find_if(busy_until, is_free) - busy_until.begin());
      if (row == busy_until.size()) {
        add_track(pool.name, "largest blocks");
        busy_until.emplace_back();
      }
      busy_until[row] = block.end_ns;
      add_span(first + row, block, [&] {
        json.field("bytes", block.bytes);
        json.field("site", block.site);
        json.field("category", name_of(block.purpose));
        if (!block.freed_by.empty()) json.field("freed_by", block.freed_by);
      });
    }
  }

  void add(pool_tracks const& pool, std::string_view series) {
    counter(pool.name, series, pool.levels);
    counter(pool.name, "reserved", pool.reserved);
    for (auto const& [what, samples] : pool.categories)
      counter(pool.name + " by category:", name_of(what), samples);
    add_spans(pool.name, "steps", pool.steps);
    add_spans(pool.name, "phases", pool.phases);
    add_blocks(pool);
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

void write_perfetto(std::ostream& out, all_tracks const& answer, timeline_options::curve which) {
  auto const names = trace_names(answer);
  auto const origin = earliest_start(answer);
  json_stream json{out};
  json.object([&] {
    json.key("traceEvents").array(std::views::iota(std::size_t{0}, names.size()), [&](auto i) {
      auto const& trace = answer.traces[i];
      if (trace.pools.empty()) return;
      process_writer process{json, i + 1, trace.has_clock ? origin.value_or(0) : start_of(trace)};
      process.introduce(names[i], trace.rank.value_or(static_cast<std::int64_t>(i)));
      for (auto const& pool : trace.pools) process.add(pool, curve_name(which));
    });
    json.key("otherData").object([&] { json.field("origin_ns", origin); });
  });
}

}  // namespace memprof::exports
