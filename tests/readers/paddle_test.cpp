#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "exports/visualdl/views.hpp"
#include "readers/formats.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

std::string recorded(std::string_view run, std::string_view form) {
  return data_path(fmt::format("paddle/{}.paddle_trace.{}.gz", run, form));
}

/// Times are microseconds from the start.
std::string span(std::string_view name, std::string_view type, int begin, int end, int thread = 1) {
  return fmt::format(
      R"~({{"name": "{}[{} us]", "pid": 1, "tid": "{}(C++)", "ts": {}, "dur": {}, "ph": "X", )~"
      R"("cat": "{}", "args": {{"start_time": "{} us", "end_time": "{} us"}}}},)",
      name, end - begin, thread, 1000 + begin, end - begin, type, begin, end);
}

std::string memory(int time, int address, std::int64_t increase, std::int64_t allocated,
                   int thread = 1) {
  return fmt::format(
      R"~({{"name": "[memory]", "pid": 1, "tid": "{}(C++)", "ts": {}, "ph": "i", "cat": "{}", )~"
      R"~("args": {{"place": "Place(gpu:0)", "addr": "{}", "increase_bytes": {}, )~"
      R"("current_allocated": {}, "current_reserved": 4096, "peak_allocated": 2000, )"
      R"("peak_reserved": 8192}}}},)",
      thread, 1000 + time, increase < 0 ? "Free" : "Allocate", address, increase, allocated);
}

std::vector<std::int64_t> curve_of(std::string const& path, timeline_options::curve which) {
  auto input = job_of(path);
  input.pools = {"Place(gpu:0)"};
  auto const found = timeline(input, {.samples = 0, .which = which});
  std::vector<std::int64_t> bytes;
  for (auto const& point : found.traces.at(0).pools.at(0).samples) bytes.push_back(point.bytes);
  return bytes;
}

class paddle : public ::testing::Test {
 protected:
  std::string write(std::string_view events) const {
    return folder.write("t.json", fmt::format(R"({{"schemaVersion": "1.0.2", "span_index": "0", )"
                                              R"("traceEvents": [{} {{}}], "ExtraInfo": {{}}}})",
                                              events));
  }

  scratch_folder folder;
};

TEST_F(paddle, the_export_equals_visualdl) {
  std::vector<std::pair<std::string_view, std::string_view>> const cases{
      {"v2_eager", "json"}, {"v2_eager", "pb"},    {"v2_static", "json"},      {"v2_static", "pb"},
      {"v3_eager", "json"}, {"v3_static", "json"}, {"constructed_gpu", "json"}};
  for (auto const& [run, form] : cases) {
    SCOPED_TRACE(recorded(run, form));
    auto const expected = nlohmann::json::parse(
        contents_of(data_path(fmt::format("paddle/{}.{}.expected.json.gz", run, form))));
    auto const input = job_of(recorded(run, form));
    auto const exported = [&](visualdl_options const& options) {
      return nlohmann::json::parse(
          export_trace(input, {.to = export_format::visualdl, .visualdl = options}).document);
    };
    EXPECT_EQ(exported({.time_unit = visualdl_options::unit::us}), expected["all"]);
    EXPECT_EQ(exported({.min_bytes = 1024, .max_bytes = 30720, .name = "conv"}),
              expected["filtered"]);
  }
}

TEST_F(paddle, numbers_round_as_in_python) {
  using exports::visualdl::hundredths;
  EXPECT_EQ(hundredths(0.125), 12);  // True ties go to the even side.
  EXPECT_EQ(hundredths(0.375), 38);
  EXPECT_EQ(hundredths(0.025), 3);  // These only look like ties.
  EXPECT_EQ(hundredths(0.015), 1);
  EXPECT_EQ(hundredths(-0.015), -1);
}

TEST_F(paddle, both_forms_of_a_run_give_the_same_levels_and_stacks) {
  for (auto const* run : {"v2_eager", "v2_static", "v3_eager", "v3_static", "constructed_gpu"}) {
    SCOPED_TRACE(run);
    auto const facts = [&](std::string_view form) {
      auto const input = job_of(recorded(run, form));
      auto const timelines = timeline(input, {.samples = 0});
      auto const flows = sites(input, {.rows = {.by = "stack"}, .by_freer = true});
      std::vector<std::string> lines;
      for (auto const& pool : timelines.traces.at(0).pools) {
        for (auto const& point : pool.samples) lines.push_back(std::to_string(point.bytes));
      }
      for (auto const& pool : flows.traces.at(0).pools) {
        for (auto const& row : pool.sites) {
          lines.push_back(fmt::format("{} {} {}", row.site, row.allocated_bytes, row.freed_bytes));
        }
      }
      return lines;
    };
    EXPECT_GT(facts("pb").size(), 20);
    EXPECT_EQ(facts("json"), facts("pb"));
  }
}

TEST_F(paddle, a_real_recording_agrees_with_paddles_own_summary) {
  auto const trace = analyze_file(recorded("v3_eager", "json"));
  auto const& pool = trace.pools.at(0);
  EXPECT_EQ(pool.name, "Place(cpu)");
  EXPECT_EQ(pool.peak_bytes, 210528);
  EXPECT_EQ(pool.peak_step, 1);
  EXPECT_EQ(pool.allocs, 45);
  EXPECT_EQ(pool.frees, 36);
  EXPECT_THAT(rows_of(pool.at_peak), Contains(Pair("full_ dygraph in Optimization Step", 41452)));
  // Paddle states 53,736 reserved bytes throughout, which cannot hold that peak.
  EXPECT_EQ(pool.peak_reserved_bytes, std::nullopt);
  EXPECT_EQ(problems_of(trace), (problems{{"stale_reserved", 1}}));
}

TEST_F(paddle, events_on_worker_threads_get_the_step_of_their_time) {
  auto const file = write(span("ProfileStep#7", "ProfileStep", 0, 50) +
                          span("conv", "Operator", 10, 20, 2) + memory(15, 1, 100, 100, 2) +
                          span("conv", "Operator", 60, 70, 2) + memory(65, 2, 10, 110, 2));
  EXPECT_EQ(rows_of(analyze_file(file, {.rows = {.by = "step"}}).pools.at(0).at_peak),
            (rows{{"step 7", 100}, {"outside any step", 10}}));
}

TEST_F(paddle, every_event_counts_once_for_its_innermost_operator) {
  auto const file =
      write(memory(200, 5, 1, 1111) + span("Linear", "Forward", 0, 100) + memory(90, 4, 10, 1110) +
            span("linear", "Operator", 10, 80) + span("compute", "OperatorInner", 20, 30) +
            span("matmul", "Operator", 40, 50) + memory(45, 2, 100, 1100) +
            span("nested", "OperatorInner", 22, 28) + memory(25, 1, 1000, 1000));
  EXPECT_EQ(
      rows_of(analyze_file(file).pools.at(0).at_peak),
      (rows{
          {"linear in Linear", 1000}, {"matmul in Linear", 100}, {"Linear", 10}, {"unknown", 1}}));
}

TEST_F(paddle, an_event_that_does_not_follow_its_span_is_placed_by_time) {
  auto const file = write(span("conv", "Operator", 0, 10) + span("relu", "Operator", 20, 30) +
                          memory(5, 1, 100, 100) + memory(25, 2, 10, 110) + memory(50, 3, 1, 111));
  EXPECT_EQ(rows_of(analyze_file(file).pools.at(0).at_peak),
            (rows{{"conv", 100}, {"relu", 10}, {"unknown", 1}}));
}

TEST_F(paddle, the_counters_order_the_events_of_one_microsecond) {
  // What happened: +16 and -16 in the inner span, then +32 in the outer one.
  auto const trace = analyze_file(write(span("outer", "Operator", 0, 10) + memory(1, 9, 100, 100) +
                                        memory(5, 1, 32, 132) + span("inner", "Operator", 2, 5) +
                                        memory(5, 1, 16, 116) + memory(5, 1, -16, 100)));
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 132, 132}));
  EXPECT_THAT(problems_of(trace), IsEmpty());
}

TEST_F(paddle, reserved_bytes_are_right_although_addresses_do_not_pair) {
  constexpr std::int64_t mib = 1 << 20;
  for (auto const* form : {"json", "pb"}) {
    auto const file = recorded("constructed_gpu", form);
    auto const trace = analyze_file(file);
    EXPECT_EQ(trace.pools.at(1).peak_reserved_bytes, 24 * mib);
    EXPECT_EQ(trace.pools.at(1).capacity_bytes, 32768 * mib);
    EXPECT_THAT(curve_of(file, timeline_options::curve::reserved), ElementsAre(24 * mib, 22 * mib));
    EXPECT_THAT(curve_of(file, timeline_options::curve::peak_reserved),
                ElementsAre(24 * mib, 24 * mib));
    auto const flows = sites(job_of(file), {.rows = {.by = "op"}, .reserved = true});
    auto const& last = flows.traces.at(0).pools.at(1).sites.at(1);
    EXPECT_EQ(last.site, "adam_ dygraph");
    EXPECT_EQ(last.freed_bytes, 2 * mib);
  }
}

TEST_F(paddle, cpu_and_pinned_memory_do_not_take_each_others_counters) {
  auto const trace = analyze_file(recorded("constructed_gpu", "pb"));
  EXPECT_EQ(levels_of(trace.pools.at(2)), (levels{0, 524288, 524288}));
  EXPECT_THAT(problems_of(trace), Contains(Pair("unusable_counters", 2)));
}

TEST_F(paddle, without_reservations_the_curves_come_from_the_counters) {
  using enum timeline_options::curve;
  auto const file = write(memory(1, 1, 100, 600) + memory(2, 1, -100, 500));
  EXPECT_THAT(curve_of(file, allocated), ElementsAre(600, 500));
  EXPECT_THAT(curve_of(file, reserved), ElementsAre(4096, 4096));
  EXPECT_THAT(curve_of(file, peak_allocated), ElementsAre(2000, 2000));
  EXPECT_THAT(curve_of(file, peak_reserved), ElementsAre(8192, 8192));
}

TEST_F(paddle, a_free_has_a_site_of_its_own) {
  auto const input = job_of(write(span("conv", "Operator", 0, 10) + memory(5, 1, 100, 100) +
                                  span("relu", "Operator", 20, 30) + memory(25, 1, -100, 0)));
  auto const paired = blocks(input);
  auto const& block = paired.traces.at(0).pools.at(0).listed.blocks.at(0);
  EXPECT_EQ(block.site, "conv");
  EXPECT_EQ(block.freed_by, "relu");
  rows net;
  auto const flows = sites(input, {.by_freer = true});
  for (auto const& row : flows.traces.at(0).pools.at(0).sites) {
    net.emplace_back(row.site, row.net_bytes());
  }
  EXPECT_EQ(net, (rows{{"conv", 100}, {"relu", -100}}));
}

TEST_F(paddle, a_name_with_a_bare_quote_is_mended) {
  auto const trace =
      analyze_file(write(span(R"(load "a")", "Operator", 0, 10) + memory(5, 1, 100, 100)));
  EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{R"(load "a")", 100}}));
  EXPECT_EQ(problems_of(trace), (problems{{"invalid_json", 1}}));
}

TEST_F(paddle, impossible_records_are_counted) {
  auto const trace = analyze_file(write(span("backwards", "Operator", 9, 3) + memory(1, 1, 8, 8) +
                                        memory(2, 2, INT64_MAX, 8) + memory(-2000, 3, 8, 16)));
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 8, 8}));
  EXPECT_EQ(problems_of(trace), (problems{{"invalid_event", 2}, {"invalid_span", 1}}));
  EXPECT_EQ(trace.status, trace_status::partial);
}

TEST_F(paddle, a_cut_file_is_never_complete) {
  auto const json = contents_of(recorded("v3_eager", "json"));
  auto const half = analyze_file(folder.write("t.json", json.substr(0, json.size() / 2)));
  EXPECT_EQ(half.status, trace_status::partial);
  EXPECT_GT(half.pools.at(0).allocs, 0);

  auto const bytes = contents_of(recorded("v2_static", "pb"));
  for (std::size_t length = 16; length < bytes.find("Cpu Utilization"); length += 7) {
    auto const trace = analyze_file(folder.write("t.pb", bytes.substr(0, length)));
    if (length > bytes.size() - 150) break;  // Only the extra information is left.
    ASSERT_THAT(trace.error, HasSubstr("truncated")) << length;
  }
}

TEST_F(paddle, a_dangling_parent_is_named) {
  auto bytes = contents_of(recorded("v2_static", "pb"));
  bytes.at(bytes.find(std::string_view{"\x08\x01\x10\x00\x1A", 5}) + 3) = 9;
  EXPECT_THAT(analyze_file(folder.write("t.pb", bytes)).error,
              HasSubstr("node 1: parentid 9 is no earlier node"));
}

TEST_F(paddle, damage_gives_an_error_or_a_breakdown_that_adds_up) {
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): must repeat
  for (auto const* form : {"json", "pb"}) {
    auto const clean = contents_of(recorded("constructed_gpu", form));
    for (int round = 0; round < 300; ++round) {
      auto bytes = clean;
      for (int flip = 0; flip < 3; ++flip) {
        auto& byte = bytes[random() % bytes.size()];
        byte = static_cast<char>(byte ^ 1 << random() % 8);
      }
      auto const path = folder.write("t", bytes);
      auto const trace = analyze_file(path);
      auto const views = export_trace(job_of(path), {.to = export_format::visualdl});
      ASSERT_EQ(trace.error.empty(), trace.status != trace_status::failed);
      ASSERT_TRUE(!views.trace.error.empty() || nlohmann::json::accept(views.document));
      for (auto const& pool : trace.pools) {
        std::int64_t sum = 0;
        for (auto const& row : pool.at_peak) sum += row.bytes;
        ASSERT_EQ(sum, pool.peak_bytes);
      }
    }
  }
}

TEST_F(paddle, other_files_are_not_claimed) {
  EXPECT_EQ(readers::recognise(contents_of(recorded("v2_eager", "json")))->name, "paddle");
  EXPECT_EQ(readers::recognise(contents_of(recorded("v3_eager", "pb")))->name, "paddle-pb");
  EXPECT_EQ(readers::recognise("\n\x05"
                               "1.0.2\x10\x01\x1A\x03"
                               "abc"),
            nullptr);
  EXPECT_EQ(readers::recognise(R"({"span_index": "0", "spans": []})"), nullptr);
  EXPECT_NE(
      readers::recognise(R"({"schemaVersion": 1, "traceEvents": [{"name": "span_index"}]})")->name,
      "paddle");
  EXPECT_THAT(
      export_trace(job_of(data_path("xplane/mlp_steps.xplane.pb")), {.to = export_format::visualdl})
          .trace.error,
      HasSubstr("not a Paddle trace"));
}

}  // namespace
}  // namespace memprof::test
