#include "job/worst_pools.hpp"
#include "memprof/text.hpp"
#include "questions/compare/diff/changes.hpp"
#include "render/common_fields.hpp"
#include "render/data/json.hpp"
#include "report/cards.hpp"
#include "report/data/page.hpp"
#include "report/data/page_text.hpp"

namespace memprof::page {
namespace {

void add_text(json_stream& json, std::string_view name, std::string_view text) {
  json.field(name, for_page(text));
}

/// As the index of its trace, and its own in that.
void add_link(json_stream& json, summaries const& job, pool_origin const& pool) {
  auto const trace = index_of(job, pool.path);
  auto const& pools = job.traces[trace].pools;
  json.tuple(trace, std::ranges::find(pools, pool.name, &pool_summary::name) - pools.begin());
}

void add_findings(json_stream& json, std::span<card const> findings, summaries const& job) {
  json.key("findings").array(findings, [&](card const& each) {
    json.object([&] {
      json.field("tone", name_among(each.how, "alarm", "warning", "plain", "fine"));
      add_text(json, "title", each.title);
      add_text(json, "text", each.text);
      json.key("details").array(each.details,
                                [&](auto const& line) { json.value(for_page(line)); });
      json.key("links").array(each.pools, [&](auto const& pool) { add_link(json, job, pool); });
    });
  });
}

/// A row of the heat map, in thousandths of the peak.
void add_heat(json_stream& json, trace_info const& trace, pool_summary const& pool) {
  json.field("first", since_start(trace, pool.first_time_ns));
  json.field("last", since_start(trace, pool.last_time_ns));
  json.key("heat").array(pool.timeline, [&](std::int64_t bytes) {
    auto const share = __int128_t{bytes} * 1000 / std::max<std::int64_t>(pool.peak_bytes, 1);
    json.value(static_cast<int>(share));
  });
}

void add_trace(json_stream& json, summary_trace const& trace) {
  add_text(json, "path", trace.path);
  add_text(json, "format", trace.format);
  add_text(json, "host", trace.host);
  add_text(json, "error", trace.error);
  add_text(json, "remark", trace.remark);
  add_text(json, "doubt", doubt_text(trace));
  json.field("rank", trace.rank);
  add_text(json, "process", trace.process);
  json.field("dump", trace.dump);
  json.field("isLatest", trace.is_latest);
  json.field("hasClock", trace.has_clock);
  json.field("status", name_of(trace.status));
  json.key("problems").array(trace.problems, [&](problem_count const& each) {
    json.tuple(each.name, each.count, each.meaning);
  });
  json.key("pools").array(trace.pools, [&](pool_summary const& pool) {
    json.object([&] {
      add_text(json, "name", pool_title(pool.name));
      json.field("peak", pool.peak_bytes);
      json.field("ranOut", pool.ooms > 0);
    });
  });
  if (auto const* main = main_pool_of(trace).pool) {
    json.field("mainPool", main - trace.pools.data());
    add_heat(json, trace, *main);
  }
}

/// The folder that all paths start with, as the page shows them.
std::string shown_folder(summaries const& job) {
  auto folder = for_page(common_folder(job));
  auto const is_inside = [&](auto const& trace) {
    return for_page(trace.path).starts_with(folder);
  };
  return std::ranges::all_of(job.traces, is_inside) ? folder : "";
}

void add_run(json_stream& json, run_survey const& run) {
  json.field("folder", shown_folder(run.job));
  add_text(json, "selection", run.job.selection.text());
  json_fields{json}("missingRanks", run.job.missing_ranks);
  add_findings(json, cards_of(run), run.job);
  std::set<std::string_view> odd;
  for (auto const& each : run.ranks.outliers) odd.insert(run.ranks.pools[each.pool].path);
  json.key("traces").indexed(run.job.traces.size(), [&](std::size_t i) {
    json.object([&] {
      add_trace(json, run.job.traces[i]);
      json.field("isLeftOut", run.views[i].size() < run.job.traces[i].pools.size());
      json.field("isOdd", odd.contains(run.job.traces[i].path));
      json.field("leaks", std::ranges::count(run.growth.traces[i].pools, growth_verdict::leak,
                                             &pool_growth::verdict) > 0);
    });
  });
}

void add_changes(json_stream& json, diff_result const& changes, std::span<run_survey const> runs,
                 page_names& names) {
  add_findings(json, cards_of(changes), runs.back().job);
  auto const name = namer_of(changes);
  json.key("pairs").array(changes.pools, [&](pool_change const& pair) {
    json.object([&] {
      add_text(json, "name", name(pair.origin()));
      if (pair.old_pool) add_link(json.key("oldLink"), runs.front().job, *pair.old_pool);
      if (pair.new_pool) add_link(json.key("newLink"), runs.back().job, *pair.new_pool);
      json.field("oldPeak", pair.old_peak_bytes);
      json.field("newPeak", pair.new_peak_bytes);
      json.field("reservedChange", pair.reserved_delta_bytes);
      json.key("sites").array(pair.sites, [&](site_change const& row) {
        json.tuple(names.text(row.site), names.text(row.old_site), row.old_bytes, row.new_bytes);
      });
    });
  });
}

}  // namespace

void write_index(std::ostream& out, std::span<run_survey const> runs, diff_result const* changes,
                 page_names& names, source_files& sources) {
  json_stream json{out};
  json.object([&] {
    json.key("runs").array(runs,
                           [&](auto const& run) { json.object([&] { add_run(json, run); }); });
    if (changes) json.key("diff").object([&] { add_changes(json, *changes, runs, names); });
    names.write(json.key("names"), sources);
  });
}

}  // namespace memprof::page
