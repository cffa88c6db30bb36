#include "memprof/report.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/report/opened_page.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

// What the page holds. tests/page has what it shows.

namespace memprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

void expect_agreement(job const& input, report_options const& options) {
  opened_page const opened{input, options};
  auto const summaries = analyze(input).traces.at(0).pools;
  auto const pools = opened.pools();
  ASSERT_FALSE(summaries.empty());
  ASSERT_EQ(pools.size(), summaries.size());
  for (std::size_t i = 0; auto const& summary : summaries) {
    auto const& pool = pools[i++];
    EXPECT_EQ(opened.by_site(pool["moments"][0]), held_by(summary.at_peak));
    auto const points = opened.chart(pool);
    EXPECT_EQ(total(points.front()), summary.start_bytes);
    EXPECT_EQ(total(points.back()), summary.end_bytes);
    EXPECT_EQ(total(std::ranges::max(points, {}, total)), summary.peak_bytes);
    EXPECT_TRUE(std::ranges::is_sorted(summed(pool["history"]["points"]["times"])));
    for (auto const& point : points) {
      for (auto const& [site, bytes] : point) ASSERT_GE(bytes, 0) << site;
    }
    if (summary.peak_reserved_bytes) {
      EXPECT_EQ(std::ranges::max(summed(pool["reservedBytes"])), summary.peak_reserved_bytes);
    }
  }
}

TEST(Report, AgreesWithAnalyzeInEveryFormat) {
  for (auto const* name :
       {"xplane/threads.xplane.pb", "snapshot/protocol4.pickle.gz",
        "kineto/cycle_2.pt.trace.json.gz", "paddle/constructed_gpu.paddle_trace.pb.gz",
        "megengine/residual/StaticMemoryInfo.json", "tensorflow/conv_train.meta.gz",
        "tensorflow/tanh_chain.runmeta.pb", "tensorflow/tanh_chain.chrome.json.gz",
        "hlo/scan.after_optimizations.hlo.pb.gz", "pack/megengine.mempack.gz"}) {
    SCOPED_TRACE(name);
    auto input = job_of(data_path(name));
    expect_agreement(input, {});
    expect_agreement(input, {.samples = 7});
    expect_agreement(input, {.blocks = 2});
    auto const pool = analyze(input).traces.at(0).pools.at(0);
    input.window.from = {.value =
                             (pool.first_time_ns.value_or(0) + pool.last_time_ns.value_or(0)) / 2};
    expect_agreement(input, {.samples = 3});
  }
}

TEST(Report, ASiteKeepsItsTotalWhenStacksAreLeftOut) {
  scratch_folder const folder;
  auto const input = job_of(folder.write("run.json", busy_run().dump()));
  auto const exact = held_by(analyze(input).traces.at(0).pools.at(0).at_peak);
  opened_page const opened{input, {.stacks = 2}};
  auto shown = opened.by_site(opened.pools()[0]["moments"][0]);
  EXPECT_EQ(total(shown), total(exact));
  EXPECT_EQ(shown.erase("other sites"), 1);
  EXPECT_LT(shown.size(), 7);
  for (auto const& [site, bytes] : shown) EXPECT_EQ(bytes, exact.at(site)) << site;
}

TEST(Report, MapsTheSegmentsAtAFailure) {
  snapshot_script run;
  constexpr auto base = 1024 * mib;
  run.reserve(base, 20 * mib);
  for (int i = 0; i < 4; ++i) run.alloc_at(base + 4 * mib * i, 4 * mib, fmt::format("f{}", i));
  run.free(base + 4 * mib);
  run.fail(6 * mib, 0);
  run.free(base);
  run.alloc(30 * mib, "later");
  scratch_folder const folder;
  opened_page const opened{job_of(folder.write("run.json", run.dump()))};
  auto const moment = opened.pools()[0]["moments"][1];
  ASSERT_EQ(moment["kind"], "first_failure");
  ASSERT_EQ(moment["layout"]["segments"].size(), 1);
  std::vector<std::string> pieces;
  for (auto const& piece : moment["layout"]["segments"][0]["pieces"]) {
    pieces.push_back(fmt::format("{} {} {}", piece[0].get<std::int64_t>() / mib,
                                 piece[1].get<std::int64_t>() / mib, opened.text(piece[3])));
  }
  EXPECT_THAT(pieces,
              ElementsAre("4 0 m.py:1 f0", "0 4 ", "4 0 m.py:1 f2", "4 0 m.py:1 f3", "0 4 "));
  EXPECT_THAT(opened.findings().at("Out of memory"), HasSubstr("fragmented: 8.00 MiB lay idle"));
}

TEST(Report, JoinsSmallBlocksWithoutLosingBytes) {
  snapshot_script run;
  constexpr auto base = 1024 * mib;
  constexpr std::int64_t blocks = 600;
  run.reserve(base, 2 * mib);
  for (int i = 0; i < blocks; ++i) run.alloc_at(base + std::int64_t{i} * 1024, 512, "f");
  scratch_folder const folder;
  folder.write("job/rank0.json", run.dump());
  snapshot_script large;
  large.alloc(9 * mib, "f");
  for (int rank = 1; rank < 100; ++rank)
    folder.write(fmt::format("job/rank{}.json", rank), large.dump());
  auto input = job_of(folder.path("job"));
  auto const pieces_in = [](json const& pools) {
    return pools[0]["moments"][0]["layout"]["segments"][0]["pieces"];
  };
  // Rank 0 is odd, so it is read again in more detail. Of three odd ranks, the last is not.
  for (auto const* name : {"job/rank100.json", "job/rank101.json"}) folder.write(name, run.dump());
  opened_page const opened{input};
  EXPECT_EQ(pieces_in(opened.pools(0)).size(), 2 * blocks);
  ASSERT_THAT(opened.index["runs"][0]["traces"][4]["path"].get<std::string>(),
              HasSubstr("rank101"));
  auto const joined = pieces_in(opened.pools(4));
  EXPECT_LT(joined.size(), blocks);
  std::array<std::int64_t, 3> sums{};
  for (auto const& piece : joined) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += piece[i].get<std::int64_t>();
  }
  EXPECT_THAT(sums, ElementsAre(blocks * 512, 2 * mib - blocks * 512, blocks));
}

TEST(Report, ChunksThatLiveTogetherNeverShareAnAddress) {
  for (auto const* name :
       {"megengine/residual/StaticMemoryInfo.json", "hlo/scan.after_optimizations.hlo.pb.gz"}) {
    auto const input = job_of(data_path(name));
    auto const chunks = opened_page{input}.pools()[0]["chunks"];
    auto const summary = analyze(input).traces.at(0).pools.at(0);
    ASSERT_EQ(chunks.size(), summary.allocs) << name;
    auto const top = [](json const& chunk) { return chunk[0].get<int>() + chunk[1].get<int>(); };
    auto const end = [](json const& chunk) {
      return chunk[3].is_null() ? INT_MAX : chunk[3].get<int>();
    };
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      auto const& a = chunks[i];
      EXPECT_LE(top(a), summary.peak_reserved_bytes);
      for (std::size_t k = 0; k < i; ++k) {
        auto const& b = chunks[k];
        EXPECT_TRUE(top(a) <= b[0] || top(b) <= a[0] || end(a) <= b[2] || end(b) <= a[2])
            << name << a << b;
      }
    }
  }
}

TEST(Report, CountsEachProblemOnce) {
  scratch_folder const folder;
  auto const input = job_of(folder.write("run.json", busy_run().dump()));
  auto const counted = problems_of(analyze(input).traces.at(0));
  ASSERT_FALSE(counted.empty());
  EXPECT_EQ(problems_of(report(input).inputs.at(0).traces.at(0)), counted);
}

TEST(Report, SaysWhatWasLost) {
  scratch_folder const folder;
  for (auto const* name : {"job/rank0.json", "job/rank3.json"})
    folder.write(name, busy_run().dump());
  folder.write("job/rank1.pickle", "");
  auto const lost = opened_page{job_of(folder.path("job"))}.findings().at("Lost data");
  EXPECT_THAT(lost, HasSubstr("Could not be read: rank 1"));
  EXPECT_THAT(lost, HasSubstr("No trace: rank 2"));
  EXPECT_THAT(lost, HasSubstr("rank1.pickle: empty"));
}

TEST(Report, TakesASavedResult) {
  auto run = busy_run();
  run.fail(mib, 0);
  scratch_folder const folder;
  auto const answer = analyze(job_of(folder.write("run.json", run.dump())));
  auto const saved = job_of(folder.write("saved.json", written(answer, output_format::json)));
  opened_page const opened{saved};
  auto const pool = opened.pools()[0];
  auto const& summary = answer.traces.at(0).pools.at(0);
  EXPECT_EQ(opened.by_site(pool["moments"][0]), held_by(summary.at_peak));
  auto const points = opened.chart(pool);
  EXPECT_EQ(total(std::ranges::max(points, {}, total)), summary.peak_bytes);
  EXPECT_THAT(opened.findings().at("Out of memory"), HasSubstr("A saved result cannot tell why"));
}

TEST(Report, IsTheSameHoweverItIsComputed) {
  auto input = job_of(data_path("xplane"));
  auto const page = report(input).html;
  input.threads = 1;
  input.chunk_events = 100;
  EXPECT_TRUE(report(input).html == page);
  EXPECT_THAT(page, Not(HasSubstr("import {")));
}

}  // namespace
}  // namespace memprof::test
