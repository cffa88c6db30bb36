#include "readers/saved_result/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "memprof/errors.hpp"
#include "model/event_table.hpp"
#include "model/interning.hpp"
#include "model/problems.hpp"
#include "readers/json/document.hpp"
#include "readers/json/tokens.hpp"
#include "readers/saved_result/trace_splitter.hpp"

namespace memprof::readers::saved_result {
namespace {

using simdjson::dom::element;

constexpr std::int64_t newest_schema = 1;
/// On ranks and shards, whose gaps are listed one by one.
constexpr std::int64_t index_limit = std::int64_t{1} << 22;

[[noreturn]] void fail(std::string_view key) {
  throw input_error{
      fmt::format("damaged: `{}` is missing or impossible in this saved result", key)};
}

/// A JSON object, whose every accessor names the key that it could not make sense of.
class record {
 public:
  record(element value, std::string_view key) {
    if (value.get(_members) != simdjson::SUCCESS) fail(key);
  }

  bool has(std::string_view key) const { return _members[key].error() == simdjson::SUCCESS; }

  element operator[](std::string_view key) const {
    element value;
    if (_members[key].get(value) != simdjson::SUCCESS) fail(key);
    return value;
  }

  template <typename T>
  T get(std::string_view key) const {
    return as<T>((*this)[key], key);
  }

  template <typename T>
  std::optional<T> maybe(std::string_view key) const {
    auto const value = (*this)[key];
    return value.is_null() ? std::nullopt : std::optional{as<T>(value, key)};
  }

  std::string_view text(std::string_view key) const {
    return maybe<std::string_view>(key).value_or("");
  }

  /// A size or a count: small enough to be added and subtracted.
  std::int64_t amount(std::string_view key) const {
    return below(2 * model::magnitude_limit, (*this)[key], key);
  }
  std::optional<std::int64_t> maybe_below(std::int64_t limit, std::string_view key) const {
    auto const value = (*this)[key];
    return value.is_null() ? std::nullopt : std::optional{below(limit, value, key)};
  }
  std::optional<std::int64_t> maybe_amount(std::string_view key) const {
    auto const value = maybe<std::int64_t>(key);  // A file's own figures may be negative.
    if (value && (*value < -2 * model::magnitude_limit || *value > 2 * model::magnitude_limit))
      fail(key);
    return value;
  }

  template <typename Enum>
  Enum choice(std::string_view key, std::initializer_list<std::string_view> names) const {
    auto const* const found = std::ranges::find(names, text(key));
    if (found == names.end()) fail(key);
    return static_cast<Enum>(found - names.begin());
  }

  auto list(std::string_view key, auto convert) const {
    std::vector<decltype(convert(element{}))> items;
    auto const array = get<simdjson::dom::array>(key);
    items.reserve(array.size());
    for (auto const item : array) items.push_back(convert(item));
    return items;
  }
  auto records(std::string_view key, auto convert) const {
    return list(key, [&](element item) { return convert(record{item, key}); });
  }
  std::vector<std::int64_t> numbers(std::string_view key, std::int64_t limit) const {
    return list(key, [&](element item) { return below(limit, item, key); });
  }

  template <typename T>
  static T as(element value, std::string_view key) {
    T converted{};
    if (value.get(converted) != simdjson::SUCCESS) fail(key);
    return converted;
  }

 private:
  static std::int64_t below(std::int64_t limit, element value, std::string_view key) {
    auto const number = as<std::int64_t>(value, key);
    if (number < 0 || number >= limit) fail(key);
    return number;
  }

  simdjson::dom::object _members;
};

/// The rows of a breakdown, which must add up to `total`.
std::vector<site_row> rows_of(record const& owner, std::int64_t total) {
  auto rows = owner.records("at_peak", [&](record const& row) {
    total -= row.amount("bytes");
    if (total < 0) fail("at_peak");
    return site_row{std::string{row.text("site")},
                    row.choice<row_kind>("kind", {"site", "other", "unknown_origin"}),
                    row.amount("bytes"), row.maybe_below(std::int64_t{1} << 40, "blocks")};
  });
  if (total != 0) fail("at_peak");
  return rows;
}

block block_of(record const& json, model::string_table& texts) {
  auto const bits = [&](std::string_view key) -> std::optional<std::uint64_t> {
    auto const text = json.text(key);
    if (text.empty()) return std::nullopt;
    std::uint64_t value = 0;
    if (!text.starts_with("0x") ||
        std::from_chars(text.begin() + 2, text.end(), value, 16).ec != std::errc{})
      fail(key);
    return value;
  };
  auto const kept = [&](std::string_view key) { return texts[texts.intern(json.text(key))]; };
  return {.address = bits("address"),
          .bytes = json.amount("bytes"),
          .requested_bytes = json.maybe_amount("requested_bytes"),
          .alloc_time_ns = json.maybe_amount("alloc_time_ns"),
          .free_time_ns = json.maybe_amount("free_time_ns"),
          .step = json.maybe<std::int64_t>("step"),
          .stream = bits("stream"),
          .fate = json.choice<block_fate>("fate", {"freed", "still_live", "free_lost"}),
          .site = kept("site"),
          .shape = kept("shape"),
          .type = kept("type"),
          .region = kept("region"),
          .freed_by = kept("freed_by"),
          .op = kept("op"),
          .instruction = kept("instruction")};
}

block_list blocks_of(record const& json) {
  auto const texts = std::make_shared<model::string_table>();
  return {json.records("blocks", [&](record const& each) { return block_of(each, *texts); }),
          json.amount("omitted_blocks"), json.amount("omitted_bytes"), texts};
}

module_plan plan_of(record const& json) {
  return {.name = std::string{json.text("name")},
          .memory_space = json.get<std::int64_t>("memory_space"),
          .peak_bytes = json.amount("peak_bytes"),
          .total_bytes = json.amount("total_bytes"),
          .argument_bytes = json.amount("argument_bytes"),
          .output_bytes = json.amount("output_bytes"),
          .aliased_bytes = json.amount("aliased_bytes"),
          .temporary_bytes = json.amount("temporary_bytes"),
          .constant_bytes = json.amount("constant_bytes"),
          .thread_local_bytes = json.amount("thread_local_bytes"),
          .padding_bytes = json.maybe_amount("padding_bytes").value_or(0),
          .fragmentation_bytes = json.amount("fragmentation_bytes"),
          .at_peak = rows_of(json, json.amount("peak_bytes")),
          .buffers = blocks_of(json)};
}

model::problem_info const& known_problem(std::string_view name) {
  if (auto const* const known = model::problem_named(name)) return *known;
  throw input_error{fmt::format("saved by a later version: it counts `{}`", name)};
}

/// Where a pool does not say which problems are its own, all those of its trace may be. Nor does it
/// then tell whether the trace counted what came before it.
std::vector<std::string_view> doubts_of(record const& pool, std::string_view format,
                                        model::problem_counts of_trace) {
  if (!pool.has("doubts")) {
    if (format == "kineto" &&
        (pool.text("name") == "cpu" || !pool.maybe_amount("counter_peak_bytes"))) {
      of_trace.add(model::problem::uncounted_start);
    }
    return of_trace.doubts();
  }
  return pool.list("doubts", [](element name) {
    return known_problem(record::as<std::string_view>(name, "doubts")).name;
  });
}

std::optional<bool> ended_by_oom(record const& pool) {
  if (pool.has("ended_by_oom")) return pool.maybe<bool>("ended_by_oom");
  if (pool.amount("ooms") > 0) return std::nullopt;
  return false;
}

pool_summary pool_of(record const& json, std::string_view format,
                     model::problem_counts const& of_trace) {
  pool_summary pool{
      .name = std::string{json.text("name")},
      .allocs = json.amount("allocs"),
      .frees = json.amount("frees"),
      .start_bytes = json.amount("start_bytes"),
      .peak_bytes = json.amount("peak_bytes"),
      .end_bytes = json.amount("end_bytes"),
      .sizes_are_requested = json.choice<bool>("sizes", {"whole_blocks", "requested"}),
      .peak_time_ns = json.maybe_amount("peak_time_ns"),
      .peak_step = json.maybe<std::int64_t>("peak_step"),
      .peak_reserved_bytes = json.maybe_amount("peak_reserved_bytes"),
      .peak_awaiting_free_bytes = json.maybe_amount("peak_awaiting_free_bytes"),
      .ooms = json.amount("ooms"),
      .ended_by_oom = ended_by_oom(json),
      .doubts = doubts_of(json, format, of_trace),
      .counter_peak_bytes = json.maybe_amount("counter_peak_bytes"),
      .lifetime_peak_bytes = json.maybe<std::int64_t>("lifetime_peak_bytes"),
      .capacity_bytes = json.maybe_amount("capacity_bytes"),
      .stack_bytes_at_peak = json.maybe_amount("stack_bytes_at_peak"),
      .fragmentation_at_peak = json.maybe<double>("fragmentation_at_peak"),
      .at_peak = rows_of(json, json.amount("peak_bytes")),
      .plan_of = std::string{json.text("plan_of")},
      .peak_modules =
          json.list("peak_modules",
                    [](element name) {
                      return std::string{record::as<std::string_view>(name, "peak_modules")};
                    }),
      .peak_plans = json.records("peak_plans", plan_of),
      .first_time_ns = json.maybe_amount("first_time_ns"),
      .last_time_ns = json.maybe_amount("last_time_ns"),
      .timeline = json.numbers("timeline", json.amount("peak_bytes") + 1)};
  if (!pool.peak_plans.empty() && pool.peak_modules.size() != 1) fail("peak_modules");
  return pool;
}

std::vector<problem_count> problems_of(record const& trace) {
  std::vector<problem_count> problems;
  record const counts{trace["problems"], "problems"};
  for (auto const [name, count] : trace.get<simdjson::dom::object>("problems")) {
    auto const& known = known_problem(name);
    problems.push_back({known.name, known.meaning, counts.amount(name)});
  }
  return problems;
}

trace_result<pool_summary> trace_of(record const& json) {
  // Not as nested braces, here and elsewhere: GCC 12 destroys those twice if a later member
  // throws.
  trace_info info{.path = std::string{json.text("path")},
                  .format = std::string{json.text("format")},
                  .host = std::string{json.text("host")},
                  .rank = json.maybe_below(index_limit, "rank"),
                  .world_size = json.maybe_amount("world_size"),
                  .status = json.choice<trace_status>("status", {"complete", "partial", "failed"}),
                  .error = std::string{json.text("error")},
                  .remark = std::string{json.text("remark")},
                  .problems = problems_of(json),
                  .start_ns = json.maybe_amount("start_ns").value_or(0),
                  .end_ns = json.maybe_amount("end_ns"),
                  .has_clock = json.choice<bool>("clock", {"index", "time"})};
  if (json.has("ended_at_byte")) {
    auto const cause = json.text("ended_because");
    if (auto const byte = json.maybe_amount("ended_at_byte")) {
      info.ended_early = {*byte, std::string{cause}};
    }
  }
  model::problem_counts counts;
  for (auto const& known : model::problem_registry) {
    counts.add(known.id, std::ranges::count(info.problems, known.name, &problem_count::name));
  }
  info.peak_doubt = counts.of_peak();
  auto pools =
      json.records("pools", [&](record const& pool) { return pool_of(pool, info.format, counts); });
  return {std::move(info), std::move(pools)};
}

std::optional<shard_coverage> shards_of(element value) {
  if (value.is_null()) return std::nullopt;
  record const json{value, "shards"};
  auto const count = json.maybe_below(index_limit + 1, "count").value_or(0);
  return shard_coverage{std::string{json.text("job")}, count, json.numbers("held", count)};
}

}  // namespace

bool recognises(std::string_view head) {
  auto const has = [head](std::string_view key) {
    return head.find(key) != std::string_view::npos;
  };
  return json::skip_space(head).starts_with('{') && has(R"("backend")") &&
         has(R"("missing_ranks")");
}

result<pool_summary> read(io::input_file& file, timelines wanted) {
  if (file.head().empty()) throw input_error{"empty: the file holds 0 bytes"};
  if (!recognises(file.head()))
    throw input_error{"not recognised as a saved result of `analyze --format json`"};
  std::vector<trace_result<pool_summary>> traces;
  std::exception_ptr bad_trace;  // Told last: the file may be cut, newer, or another command's.
  auto const rest = split_traces(file, [&](std::string_view text, std::int64_t first_byte) {
    if (bad_trace) return;
    try {
      traces.push_back(trace_of({json::document{text, first_byte, 0}.root(), "traces"}));
    } catch (input_error const&) {
      bad_trace = std::current_exception();
      return;
    }
    if (wanted == timelines::kept) return;
    for (auto& pool : traces.back().pools) pool.timeline = std::vector<std::int64_t>{};
  });
  file.verify();
  if (!file.damage().empty()) throw input_error{file.damage()};
  json::document const tree{rest, file.position() - std::ssize(rest), 0};
  if (tree.is_followed_by_another()) {
    throw input_error{
        "damaged: several results are joined in one file; give each as a file of its own"};
  }
  record const json{tree.root(), "schema"};
  if (json.amount("schema") > newest_schema) {
    throw input_error{
        fmt::format("saved by a later version, with schema {}", json.amount("schema"))};
  }
  if (!json.has("selection"))
    throw input_error{"not recognised: this is the answer of another command than analyze"};
  job_info whole{.backend = std::string{json.text("backend")},
                 .selection = std::string{json.text("selection")},
                 .missing_ranks = json.numbers("missing_ranks", index_limit),
                 .shards = shards_of(json["shards"])};
  if (bad_trace) std::rethrow_exception(bad_trace);
  if (json.get<simdjson::dom::array>("traces").size() > 0) fail("traces");
  return {std::move(whole), std::move(traces)};
}

}  // namespace memprof::readers::saved_result
