#include "memprof/oom.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

namespace memprof::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::int64_t base = 1024 * mib;

class oom_test : public ::testing::Test {
 protected:
  result<pool_ooms> ask(std::optional<std::int64_t> capacity = {}) const {
    auto input = job_of(folder.write("run.json", run.dump()));
    input.capacity_bytes = capacity;
    return oom(input);
  }
  std::vector<failed_allocation> failures(std::optional<std::int64_t> capacity = {}) const {
    return ask(capacity).traces.at(0).pools.at(0).failures;
  }

  /// 30 MiB are live and 10 more await their free; holes of 4 and 6 MiB; 16 idle in a private pool.
  void fill_with_every_kind() {
    run.reserve(base, 50 * mib);
    run.alloc_at(base, 20 * mib, "weights");
    run.alloc_at(base + 24 * mib, 10 * mib, "gathered");
    run.alloc_at(base + 40 * mib, 10 * mib - 100, "attention");
    run.reserve(2 * base, 16 * mib, true);
    run.request_free(base + 24 * mib);
  }

  failed_allocation kineto_failure(std::int64_t request, std::int64_t reserved_after,
                                   bool is_last_event = false) const {
    auto const event = [](std::string_view name, int time, std::int64_t bytes, int allocated,
                          std::int64_t reserved) {
      return fmt::format(
          R"({{"ph":"i","name":"{}","pid":1,"tid":1,"ts":{},"args":{{"Device Type":1,"Device Id":0,)"
          R"("Addr":512,"Bytes":{},"Total Allocated":{},"Total Reserved":{}}}}})",
          name, time, bytes, allocated, reserved);
    };
    auto const text = fmt::format(
        R"({{"deviceProperties":[{{"id":0,"totalGlobalMem":1000}}],"traceEvents":[{},{},{}]}})",
        event("[memory]", 1, 600, 600, 900),
        event("[OutOfMemory]", 2, request, 600, reserved_after),
        is_last_event ? "{}" : event("[memory]", 3, -600, 0, reserved_after));
    return oom(job_of(folder.write("k.json", text))).traces.at(0).pools.at(0).failures.at(0);
  }

  scratch_folder folder;
  snapshot_script run;
};

TEST_F(oom_test, divides_the_device_as_it_was_at_the_failure) {
  fill_with_every_kind();
  run.fail(60 * mib, 2 * mib, "loss train");
  run.complete_free(base + 24 * mib);
  run.free(base);
  run.free(base + 40 * mib);
  run.release(base);
  run.alloc(3 * mib, "afterwards");

  auto const failure = failures(80 * mib).at(0);
  EXPECT_EQ(failure.live_bytes, 40 * mib - 100);
  EXPECT_EQ(failure.awaiting_free_bytes, 10 * mib);
  EXPECT_EQ(failure.padding_bytes, 100);
  EXPECT_EQ(failure.fragmented_bytes, 10 * mib);
  EXPECT_EQ(failure.largest_hole_bytes, 6 * mib);
  EXPECT_EQ(failure.private_pool_bytes, 16 * mib);
  EXPECT_EQ(failure.reserved_bytes, 66 * mib);
  EXPECT_EQ(failure.outside_bytes, 12 * mib);
  EXPECT_EQ(failure.allocs_after, 1);
  EXPECT_EQ(failure.stack->at(1).function, "train");
  EXPECT_EQ(rows_of(*failure.sites), (rows{{"m.py:1 weights", 20 * mib},
                                           {"m.py:1 gathered", 10 * mib},
                                           {"m.py:1 attention", 10 * mib - 100}}));
}

TEST_F(oom_test, the_verdict_is_the_first_kind_that_would_have_covered_the_request) {
  fill_with_every_kind();
  for (auto const enough : {12 * mib, 22 * mib, 38 * mib}) {
    run.fail(enough, 2 * mib);
    run.fail(enough + 1, 2 * mib);
  }
  run.complete_free(base + 24 * mib);
  std::vector<oom_verdict> verdicts;
  for (auto const& failure : failures()) verdicts.push_back(failure.verdict);
  using enum oom_verdict;
  EXPECT_EQ(verdicts, (std::vector{fragmented, awaiting_free, awaiting_free, private_pool,
                                   private_pool, full}));
}

TEST_F(oom_test, a_device_with_ample_room_was_capped_whatever_lay_idle) {
  run.reserve(base, 20 * mib);
  run.alloc_at(base, 17 * mib, "weights");
  run.fail(4 * mib, 900 * mib);
  EXPECT_EQ(failures().at(0).verdict, oom_verdict::capped);
  EXPECT_THAT(written(ask(), output_format::text), HasSubstr("set_per_process_memory_fraction"));
}

TEST_F(oom_test, a_driver_that_refuses_what_only_just_fits_is_no_cap) {
  run.alloc(900 * mib, "weights");
  run.fail(100 * mib, 103 * mib);
  EXPECT_EQ(failures().at(0).verdict, oom_verdict::full);
}

TEST_F(oom_test, a_later_dump_shows_that_a_failure_was_caught) {
  run.alloc(8 * mib, "weights");
  run.fail(900 * mib, 0, "search");
  folder.write("job/a/rank0.json", run.dump());
  run.alloc(8 * mib, "batch");
  run.fail(4 * mib, 0, "logits");
  folder.write("job/b/rank0.json", run.dump());
  EXPECT_EQ(conclude(oom(job_of(folder.path("job")))).findings.at(0).site, "m.py:1 logits");
}

TEST_F(oom_test, names_the_ranks_of_the_same_host_that_hold_part_of_the_device) {
  run.alloc(500 * mib, "weights");
  run.fail(50 * mib, 0);
  folder.write("job/rank0.json", run.dump());
  // Two devices to a host, so rank 3 is on the first device of another.
  for (auto const* name : {"job/rank1.json", "job/rank3.json"}) {
    run = {};
    run.alloc(100 * mib, "load_checkpoint");
    run.alloc(500 * mib, "weights");
    auto dump = nlohmann::json::parse(run.dump());
    dump["device_traces"] = nlohmann::json::array();
    dump["segments"][1]["device"] = 1;
    folder.write(name, dump.dump());
  }
  auto const drawn = conclude(oom(job_of(folder.path("job"))));
  EXPECT_THAT(drawn.findings.at(0).text, HasSubstr("Other ranks (1) held 100.0 MiB on this device, "
                                                   "most of it from m.py:1 load_checkpoint."));
  EXPECT_EQ(drawn.advice.at(0).kind, "keep_ranks_apart");
}

TEST_F(oom_test, segments_that_confirm_a_peak_put_the_doubt_on_the_capacity) {
  run.alloc(100 * mib, "weights");
  EXPECT_EQ(problems_of(ask(90 * mib).traces.at(0)), (problems{{"capacity_too_low", 1}}));
}

TEST_F(oom_test, the_unfinished_step_of_a_run_without_marks_can_be_selected) {
  for (int step = 0; step < 4; ++step) {
    auto const activations = run.alloc(8 * mib, "attention train");
    run.free(run.alloc(4 * mib, "loss train"));
    run.free(activations);
  }
  run.alloc(90 * mib, "evaluate");
  run.fail(50 * mib, 0);
  auto input = job_of(folder.write("run.json", run.dump()));
  input.steps = {1, 2};
  EXPECT_EQ(oom(input).traces.at(0).pools.at(0).failures.size(), 0U);
  input.steps = {2, 999};
  EXPECT_EQ(oom(input).traces.at(0).pools.at(0).failures.size(), 1U);
}

TEST_F(oom_test, blocks_older_than_the_history_keep_their_place) {
  run.reserve(base, 40 * mib);
  run.alloc_at(base + 10 * mib, 5 * mib, "freed_later");
  run.alloc_at(base + 30 * mib, 4 * mib, "kept");
  run.forget_history();
  run.fail(16 * mib, 0);
  run.free(base + 10 * mib);
  run.fail(31 * mib, 0);
  auto const found = failures();
  EXPECT_EQ(found.at(0).largest_hole_bytes, 15 * mib);
  EXPECT_EQ(found.at(1).largest_hole_bytes, 30 * mib);
}

TEST_F(oom_test, holes_join_only_across_the_parts_of_an_expandable_segment) {
  for (bool const expands : {false, true}) {
    run = {};
    run.reserve(base, 20 * mib, false, expands);
    run.reserve(base + 20 * mib, 20 * mib, false, expands);
    run.fail(50 * mib, 0);
    EXPECT_EQ(failures().at(0).largest_hole_bytes, (expands ? 40 : 20) * mib);
  }
}

TEST_F(oom_test, a_tail_too_small_to_split_off_is_padding) {
  run.reserve(base, 20 * mib);
  run.alloc_at(base, 19 * mib, "almost_all");
  run.fail(mib, 0);
  run.free(base);
  auto const failure = failures().at(0);
  EXPECT_EQ(failure.padding_bytes, mib);
  EXPECT_EQ(failure.verdict, oom_verdict::full);
}

TEST_F(oom_test, thousands_of_failures_each_get_their_own_state) {
  constexpr std::int64_t slots = 64;
  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed): repeatable
  std::array<bool, slots> taken{};
  std::vector<std::pair<std::int64_t, std::int64_t>> expected;
  run.reserve(base, slots * 2 * mib);
  while (expected.size() < 3000) {
    auto const slot = random() % slots;
    auto const address = base + static_cast<std::int64_t>(slot) * 2 * mib;
    taken[slot] ? run.free(address) : run.alloc_at(address, 2 * mib, "trial");
    taken[slot] = !taken[slot];
    run.fail(base, 0);
    std::int64_t longest = 0;
    for (std::int64_t gap = 0; bool const is_taken : taken) {
      gap = is_taken ? 0 : gap + 1;
      longest = std::max(longest, gap);
    }
    expected.emplace_back(std::ranges::count(taken, true) * 2 * mib, longest * 2 * mib);
  }
  auto const all = failures();
  decltype(expected) found;
  for (auto const& each : all) found.emplace_back(each.live_bytes, *each.largest_hole_bytes);
  EXPECT_EQ(found, expected);
  EXPECT_FALSE(all.at(1000).sites);
  EXPECT_EQ(all.back().sites->at(0).bytes, all.back().live_bytes);
}

TEST_F(oom_test, a_profiler_trace_gets_only_a_verdict_that_holds_whatever_was_free) {
  EXPECT_EQ(kineto_failure(300, 900).verdict, oom_verdict::fragmented);
  EXPECT_EQ(kineto_failure(300, 700).verdict, oom_verdict::unknown);
  EXPECT_EQ(kineto_failure(300, 700, true).reserved_bytes, 700);
  EXPECT_EQ(kineto_failure(401, 900).verdict, oom_verdict::full);
  EXPECT_EQ(kineto_failure(401, 900).largest_hole_bytes, std::nullopt);
}

TEST_F(oom_test, without_a_failure_the_peak_is_divided) {
  fill_with_every_kind();
  run.complete_free(base + 24 * mib);
  auto const answer = ask();
  auto const& peak = *answer.traces.at(0).pools.at(0).at_peak;
  EXPECT_EQ(peak.live_bytes, 40 * mib - 100);
  EXPECT_EQ(peak.reserved_bytes, 50 * mib);
  EXPECT_EQ(peak.largest_hole_bytes, 6 * mib);
  EXPECT_THAT(written(answer, output_format::text), StartsWith("No allocation failed"));
  EXPECT_EQ(std::ranges::count(written(answer, output_format::csv), '\n'), 2);
}

TEST_F(oom_test, analyze_suggests_it) {
  run.alloc(8 * mib, "weights");
  run.fail(4 * mib, 0);
  EXPECT_THAT(written(analyze(job_of(folder.write("run.json", run.dump()))), output_format::text),
              HasSubstr("memprof-gpu oom "));
}

TEST_F(oom_test, a_format_that_records_no_failures_says_so) {
  EXPECT_THAT(written(oom(job_of(data_path("xplane/mlp_steps.xplane.pb"))), output_format::text),
              StartsWith("This kind of recording does not show whether an allocation failed."));
}

TEST_F(oom_test, a_job_is_grouped_and_its_earliest_failure_named_on_one_screen) {
  for (int rank = 0; rank < 512; ++rank) {
    run = {};
    run.time_us += rank == 300 ? 0 : 1000;
    run.alloc(8 * mib, "weights");
    if (rank % 2 == 0) run.fail(4 * mib + rank, 0, rank == 300 ? "router" : "all_gather");
    folder.write(fmt::format("job/a/rank{}.json", rank), run.dump());
    if (rank == 300) folder.write("job/b/rank300.json", run.dump());  // The same failure again.
  }
  auto const answer = oom(job_of(folder.path("job")));
  auto const json = nlohmann::json::parse(written(answer, output_format::json));
  EXPECT_EQ(json["ooms"].size(), 256U);
  EXPECT_EQ(json["ooms"][0]["rank"], 300);
  ASSERT_EQ(json["groups"].size(), 2U);
  EXPECT_EQ(json["groups"][1]["ranks"].size(), 255U);
  auto const text = written(answer, output_format::text);
  EXPECT_THAT(text, StartsWith("256 allocations failed, first a request for 4.00 MiB on cuda:0 of "
                               "rank 300."));
  EXPECT_LT(std::ranges::count(text, '\n'), 45);
}

}  // namespace
}  // namespace memprof::test
