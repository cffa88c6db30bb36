#include <sstream>

#include "questions/compare/check/fields.hpp"
#include "questions/compare/check/verdicts.hpp"

// The verdict in the forms that a CI system shows.

namespace memprof {

using namespace questions;

namespace {

/// One limit on one device.
struct test_case {
  std::string pool;
  std::string what;
  check_verdict verdict;
  std::string bytes;
  std::string limit;
  std::string baseline;
};

/// Failed first, then inconclusive.
std::vector<test_case> cases_of(check_result const& answer) {
  pool_namer const name{pointers_to<pool_origin const>(answer.pools)};
  std::vector<test_case> cases;
  for (auto const& pool : answer.pools) {
    bool const has_limit = pool.limit_bytes != INT64_MAX;
    if (!has_limit && pool.passed()) continue;
    cases.push_back({name(pool), "peak", pool.verdict,
                     format_bytes(pool.peak_bytes) + (pool.ended_by_oom ? ", and ran out" : ""),
                     has_limit ? format_bytes(pool.limit_bytes) : "-",
                     optional_bytes(pool.baseline_bytes)});
  }
  for (auto const& limit : answer.limits) {
    std::string const rate = limit.on == limit_kind::leak ? " a step" : "";
    cases.push_back({name(limit),
                     std::string{limit.purpose ? name_of(*limit.purpose) : name_of(limit.on)},
                     limit.verdict, limit.bytes ? format_bytes(*limit.bytes) + rate : "unknown",
                     format_bytes(limit.limit_bytes) + rate, "-"});
  }
  std::ranges::stable_sort(cases, std::greater{},
                           [](test_case const& each) { return severity(each.verdict); });
  return cases;
}

std::string text_of(check_result const& answer) {
  std::ostringstream out;
  write(out, answer, output_format::text);
  return std::move(out).str();
}

/// More backticks than `text` has in a row, so that nothing in it can end its quotation.
std::string fence_for(std::string_view text, std::size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string_view::npos) fence += fence;
  return fence;
}

/// As code, in which a name is no link, markup or mention.
std::string markdown_cell(std::string_view name) {
  std::string text;
  for (char const c : for_terminal(name)) text += c == '|' ? "\\x7c" : std::string{c};
  return fmt::format("{0} {1} {0}", fence_for(text, 1), text);
}

std::string xml_lines(std::string const& text) {
  std::string lines;
  std::istringstream in{text};
  for (std::string line; std::getline(in, line);) lines += for_xml(line) + '\n';
  return lines;
}

}  // namespace

void write_markdown(std::ostream& out, check_result const& answer) {
  constexpr std::size_t most_rows = 20;
  auto const text = text_of(answer);
  out << fmt::format("### Memory check: {0}\n\n{1}text\n{2}{1}\n", name_of(answer.verdict),
                     fence_for(text, 3), text);
  auto const cases = cases_of(answer);
  if (cases.empty()) return;
  out << "\n| Pool | Checked | Measured | Limit | Baseline | Verdict "
         "|\n|---|---|--:|--:|--:|---|\n";
  for (auto const& each : cases | std::views::take(most_rows)) {
    out << fmt::format("| {0} | {1} | {2} | {3} | {4} | {6}{5}{6} |\n", markdown_cell(each.pool),
                       each.what, each.bytes, each.limit, each.baseline, name_of(each.verdict),
                       each.verdict == check_verdict::passed ? "" : "**");
  }
  if (cases.size() > most_rows)
    out << fmt::format("\nThese are the worst {} of {}.\n", most_rows, cases.size());
}

void write_junit(std::ostream& out, check_result const& answer) {
  auto cases = cases_of(answer);
  if (answer.verdict != check_verdict::passed &&
      (cases.empty() || cases.front().verdict != answer.verdict))
    cases.insert(cases.begin(), {"input", "is whole", answer.verdict, {}, {}, {}});
  auto const count = [&](check_verdict verdict) {
    return std::ranges::count(cases, verdict, &test_case::verdict);
  };
  out << fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="memprof-gpu check" tests="{}" failures="{}" errors="{}">
)",
                     cases.size(), count(check_verdict::failed),
                     count(check_verdict::inconclusive));
  for (auto const& each : cases) {
    out << fmt::format(R"(<testcase classname="memory" name="{} {}">)", for_xml(each.pool),
                       each.what);
    if (each.verdict != check_verdict::passed) {
      auto const message = each.bytes.empty()
                               ? "it has gaps"
                               : fmt::format("{}; the limit is {}", each.bytes, each.limit);
      // The text is about the whole job, so only the worst case has it.
      out << fmt::format(R"(<{0} message="{1}: {2}">{3}</{0}>)",
                         each.verdict == check_verdict::failed ? "failure" : "error",
                         name_of(each.verdict), message,
                         &each == cases.data() ? xml_lines(text_of(answer)) : "");
    }
    out << "</testcase>\n";
  }
  out << "</testsuite>\n</testsuites>\n";
}

}  // namespace memprof
