// docs/problems.md lists what the code has, and nothing else.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "cli/exit_code.hpp"
#include "model/limits.hpp"
#include "model/problems.hpp"
#include "render/common_fields.hpp"
#include "tests/support/files.hpp"

namespace memprof::test {
namespace {

/// The body of the first table under a heading.
std::vector<std::string> rows_under(std::string_view heading) {
  auto const page = contents_of(data_path("../../docs/problems.md"));
  std::istringstream lines{page.substr(page.find("---|\n", page.find(heading)) + 5)};
  std::vector<std::string> rows;
  for (std::string line; std::getline(lines, line) && line.starts_with('|');) rows.push_back(line);
  return rows;
}

TEST(documented, problems) {
  std::vector<std::string> rows;
  for (auto const& [id, name, loses_events, meaning, of_peak] : model::problem_registry) {
    EXPECT_EQ(static_cast<std::size_t>(id), rows.size()) << name;
    rows.push_back(fmt::format("| `{}` | {} | {} | {} |", name, loses_events ? "yes" : "",
                               render::name_of(of_peak), meaning));
  }
  EXPECT_EQ(rows_under("## Problems"), rows);
}

TEST(documented, limits) {
  std::vector<std::string> rows;
  rows.reserve(model::limits::all.size());
  for (auto const& each : model::limits::all) {
    rows.push_back(fmt::format("| {} | {} |", each.statement(), each.cause));
  }
  EXPECT_EQ(rows_under("## Limits"), rows);
}

TEST(documented, exit_codes) {
  std::vector<std::string> rows;
  rows.reserve(cli::exit_meanings.size());
  for (auto const meaning : cli::exit_meanings) {
    rows.push_back(fmt::format("| {} | {} |", rows.size(), meaning));
  }
  EXPECT_EQ(rows_under("## Exit codes"), rows);
}

}  // namespace
}  // namespace memprof::test
