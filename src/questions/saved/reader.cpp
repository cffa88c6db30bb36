#include "job/options/pool_filter.hpp"
#include "questions/analyze/fields.hpp"
#include "questions/saved/field_reader.hpp"
#include "questions/saved/summaries.hpp"
#include "questions/saved/trace_splitter.hpp"
#include "readers/formats.hpp"
#include "readers/json/document.hpp"
#include "readers/refusals.hpp"

namespace memprof::questions {
namespace {

model::problem_info const& known_problem(std::string_view name) {
  if (auto const* const known = model::problem_named(name)) return *known;
  throw input_error{fmt::format("saved by a later version: it counts `{}`", name)};
}

option_list options_in(std::string_view text) {
  option_list found;
  while (!text.empty()) {
    auto const option = text.substr(0, text.find(" --"));
    auto const flag = option.substr(0, option.find(' '));
    found.options.push_back(
        {std::string{flag}, std::string{option.substr(std::min(option.size(), flag.size() + 1))}});
    text.remove_prefix(std::min(text.size(), option.size() + 1));
  }
  return found;
}

bool sum_to(auto const& rows, std::int64_t total) {
  for (auto const& row : rows) {
    total -= row.bytes;
    if (total < 0) break;
  }
  return total == 0;
}

void expect_sum(std::span<site_row const> rows, std::int64_t total) {
  if (!sum_to(rows, total)) refuse_key("at_peak");
}

/// A program that rewrites a pool's peak may not know these keys, which then are of another peak.
void drop_stale_purpose(pool_summary& pool) {
  auto const fits = [&](older_group const& each) {
    return each.blocks == 0 || each.block_bytes <= pool.peak_bytes / each.blocks;
  };
  if (!pool.purpose || (sum_to(pool.purpose->categories, pool.peak_bytes) &&
                        std::ranges::all_of(pool.purpose->older, fits)))
    return;
  pool.purpose.reset();
  pool.phases.clear();
}

void expect_consistent(pool_summary const& pool) {
  expect_sum(pool.at_peak, pool.peak_bytes);
  for (auto const& plan : pool.peak_plans) expect_sum(plan.at_peak, plan.peak_bytes);
  if (!pool.peak_plans.empty() && pool.peak_modules.size() != 1) refuse_key("peak_modules");
  if (!pool.timeline.empty() && std::ranges::max(pool.timeline) > pool.peak_bytes)
    refuse_key("timeline");
}

/// Where a pool does not say which problems are its own, all those of its trace may be. Nor does it
/// then tell whether the trace counted what came before it, or whether a failure ended the run.
void read_doubts(field_reader& json, pool_summary& pool, std::string_view format,
                 model::problem_counts of_trace) {
  if (pool.ooms > 0) pool.ended_by_oom.reset();
  if (json.has("ended_by_oom")) json("ended_by_oom", pool.ended_by_oom);
  if (json.has("doubts")) {
    json("doubts", pool.doubts);
    for (auto& name : pool.doubts) name = known_problem(name).name;
    return;
  }
  if (pool.kind.allocator == allocator_kind::pytorch_cpu ||
      (format == "kineto" && !pool.counter_peak_bytes)) {
    of_trace.add(model::problem::uncounted_start);
  }
  pool.doubts = of_trace.doubts();
}

/// Returns which problems there are.
model::problem_counts read_problems(field_reader& json, trace_info& trace) {
  model::problem_counts present;
  field_reader counts{json.get("problems"), "problems"};
  for (auto const member : json.get<simdjson::dom::object>("problems")) {
    auto const& known = known_problem(member.key);
    counts(known.name, trace.problems.emplace_back(problem_count{known.name, known.meaning}).count);
    present.add(known.id);
  }
  trace.peak_doubt = present.of_peak();

  std::optional<std::int64_t> end;
  std::string cause;
  json("ended_at_byte", end, added_later);
  json("ended_because", if_known(cause), added_later);
  if (end) trace.ended_early = {*end, std::move(cause)};
  return present;
}

trace_result<pool_summary> read_summaries(simdjson::dom::element object) {
  trace_result<pool_summary> trace;
  field_reader json{object, "traces"};
  for_each_field(part_of<trace_info>(trace), json);
  if (json.has("process")) json("process", if_known(trace.process));
  if (json.has("history")) json("history", trace.history);
  trace.traits = readers::traits_of(trace.format);
  trace.lacks_named_pools = trace.remark == no_pool_selected;
  auto const problems = read_problems(json, trace);

  for (auto const each : json.get<simdjson::dom::array>("pools")) {
    auto const texts = std::make_shared<model::string_table>();
    field_reader fields{each, "pools", texts.get()};
    auto& pool = trace.pools.emplace_back();
    for_each_field(pool, fields);
    expect_consistent(pool);
    drop_stale_purpose(pool);
    if (pool.plan_of.empty()) pool.kind = readers::kind_of_pool(trace.format, pool.name);
    read_doubts(fields, pool, trace.format, problems);
    for (auto& plan : pool.peak_plans) plan.buffers.text_owner = texts;
  }
  return trace;
}

}  // namespace

result<pool_summary> read_saved_result(io::input_file& file, timelines wanted) {
  if (file.head().empty()) throw input_error{"empty: the file holds 0 bytes"};
  if (!readers::is_saved_result(file.head()))
    throw input_error{"not recognised as a saved result of `analyze --format json`"};
  std::vector<trace_result<pool_summary>> traces;
  std::exception_ptr bad_trace;  // Told last: the file may be cut, newer, or another command's.
  auto const rest = split_traces(file, [&](std::string_view text, std::int64_t first_byte) {
    if (bad_trace) return;
    try {
      traces.push_back(read_summaries(readers::json::document{text, first_byte, 0}.root()));
    } catch (input_error const&) {
      bad_trace = std::current_exception();
      return;
    }
    if (wanted == timelines::kept) return;
    for (auto& pool : traces.back().pools) pool.timeline = std::vector<std::int64_t>{};
  });
  file.verify();
  if (!file.damage().empty()) throw damaged_input{file.damage()};
  readers::json::document const tree{rest, file.position() - std::ssize(rest), 0};
  if (tree.is_followed_by_another()) {
    throw damaged_input{
        "damaged: several results are joined in one file; give each as a file of its own"};
  }
  field_reader json{tree.root(), "schema"};
  if (auto const stated = json.get<std::int64_t>("schema"); stated > schema) {
    throw input_error{fmt::format("saved by a later version, with schema {}", stated)};
  }
  if (!json.has("selection"))
    throw input_error{"not recognised: this is the answer of another command than analyze"};
  job_info whole;
  for_each_field(whole, json);
  whole.selection = options_in(json.get<std::string_view>("selection"));
  if (whole.shards && std::ranges::any_of(whole.shards->held,
                                          [&](auto index) { return index >= whole.shards->count; }))
    refuse_key("held");
  if (bad_trace) std::rethrow_exception(bad_trace);
  if (json.get<simdjson::dom::array>("traces").size() > 0) refuse_key("traces");
  return {std::move(whole), std::move(traces)};
}

}  // namespace memprof::questions
