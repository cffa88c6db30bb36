#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

auto of_kind(std::string_view kind) { return Field(&finding::kind, kind); }

std::optional<std::int64_t> figure_of(finding const& found, std::string_view name) {
  auto const figures = std::span{found.figures};
  auto const named = std::ranges::find(figures, name, &figure::name);
  return named == figures.end() ? std::nullopt : named->value;
}

class concluding : public ::testing::Test {
 protected:
  /// Two holes of 20 MiB, and a request for 30.
  job fragmented() {
    constexpr std::int64_t base = 1024 * mib;
    run.reserve(base, 60 * mib);
    run.alloc_at(base + 20 * mib, 20 * mib, "weights");
    run.fail(30 * mib, mib, "attention");
    return job_of(folder.write("it's here.json", run.dump()));
  }

  scratch_folder folder;
  snapshot_script run;
};

TEST_F(concluding, a_failure_has_its_figures_and_advice) {
  auto const input = fragmented();
  auto const drawn = conclude(oom(input));
  ASSERT_THAT(drawn.findings, ElementsAre(of_kind("fragmented")));
  EXPECT_EQ(drawn.findings[0].site, "m.py:1 attention");
  EXPECT_EQ(figure_of(drawn.findings[0], "fragmented_bytes"), 40 * mib);
  EXPECT_EQ(figure_of(drawn.findings[0], "largest_hole_bytes"), 20 * mib);
  ASSERT_THAT(drawn.advice, ElementsAre(of_kind("use_setting"), of_kind("see_whatif")));
  EXPECT_EQ(drawn.advice[0].setting, "expandable_segments:True");
  EXPECT_THAT(drawn.advice[1].command, ElementsAre("whatif", input.paths[0]));
}

TEST_F(concluding, text_and_json_say_the_same) {
  auto const input = fragmented();
  auto const expect_same = [](auto const& answer, std::string_view kind) {
    auto const json = nlohmann::json::parse(written(answer, output_format::json));
    auto text = written(answer, output_format::text);
    std::ranges::replace(text, '\n', ' ');
    EXPECT_EQ(json.at("findings").at(0).at("kind"), kind);
    EXPECT_THAT(text, HasSubstr(json.at("findings").at(0).at("text").template get<std::string>()));
  };
  expect_same(oom(input), "fragmented");
  expect_same(growth(input), "unknown");
  expect_same(whatif(input), "cannot_tell");
  expect_same(ranks(input), "no_peers");
  expect_same(diff(input, input), "same_peak");
  expect_same(check(input, {.max_peak_bytes = 100 * mib}), "failed");
}

TEST_F(concluding, a_command_is_quoted_only_in_text) {
  auto const answer = analyze(fragmented());
  auto const drawn = conclude(answer);
  EXPECT_EQ(figure_of(drawn.findings.at(0), "peak_bytes"), 20 * mib);
  EXPECT_THAT(drawn.advice.at(0).command, ElementsAre("oom", answer.traces.at(0).path));
  EXPECT_THAT(written(answer, output_format::text), HasSubstr(R"(/it'\''s here.json')"));
}

TEST_F(concluding, a_gap_comes_with_its_remedy) {
  run.alloc(mib, "weights");
  run.forget_history();
  run.free(run.alloc(mib, "batch"));
  auto const drawn =
      conclude(check(job_of(folder.write("late.json", run.dump())), {.max_peak_bytes = 100 * mib}));
  EXPECT_THAT(drawn.findings, ElementsAre(of_kind("inconclusive")));
  ASSERT_THAT(drawn.advice, ElementsAre(of_kind("fill_gap")));
  EXPECT_THAT(drawn.advice[0].text, HasSubstr("_record_memory_history"));
}

}  // namespace

}  // namespace memprof::test
