#include "memprof/report.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "report/survey.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

// What the page holds. tests/page has what it shows.

namespace memprof::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using holdings = std::map<std::string, std::int64_t>;

json data_of(job_report const& page, std::string const& id) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  int count = 0;
  for (auto at = page.html.find('>', page.html.rfind("id=\"" + id + '"')) + 1;
       digits.find(page.html.at(at)) != std::string_view::npos; ++at) {
    bits = bits << 6 | digits.find(page.html[at]);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return json::parse(contents_of(scratch_folder{}.write("data", bytes)));
}

std::vector<std::int64_t> summed(json const& steps) {
  std::vector<std::int64_t> values = steps;
  std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

struct opened_page {
  explicit opened_page(job const& input, report_options const& options = {})
      : page{report(input, options)} {}

  json pools(int trace = 0) const { return data_of(page, fmt::format("pools-0-{}", trace)); }
  std::string text(json const& id) const {
    return index["names"]["texts"].at(id.get<std::size_t>());
  }

  holdings by_site(json const& moment) const {
    holdings held;
    for (auto const& row : moment["rows"]) held[text(row[0])] += row[2].get<std::int64_t>();
    return held;
  }

  /// The bands at each point.
  std::vector<holdings> chart(json const& pool) const {
    std::vector<holdings> points(pool["times"].size());
    for (auto const& band : pool["bands"]) {
      for (std::size_t i = 0; auto const bytes : summed(band["bytes"])) {
        points.at(i++)[text(band["site"])] = bytes;
      }
    }
    return points;
  }

  std::map<std::string, std::string> findings() const {
    std::map<std::string, std::string> all;
    for (auto const& each : index["runs"][0]["findings"]) all[each["title"]] = each.dump();
    return all;
  }

  job_report page;
  json index = data_of(page, "index");
};

std::int64_t total(holdings const& held) {
  std::int64_t sum = 0;
  for (auto const& [site, bytes] : held) sum += bytes;
  return sum;
}

holdings held_by(std::vector<site_row> const& breakdown) {
  holdings held;
  for (auto const& row : breakdown) held[row.site] += row.bytes;
  return held;
}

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
    EXPECT_TRUE(std::ranges::is_sorted(summed(pool["times"])));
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
    auto const pool = analyze(input).traces.at(0).pools.at(0);
    input.window.from = {.value =
                             (pool.first_time_ns.value_or(0) + pool.last_time_ns.value_or(0)) / 2};
    expect_agreement(input, {.samples = 3});
  }
}

/// Ten sites, of which the later hold more; `first` is older than the history.
snapshot_script busy_run() {
  snapshot_script run;
  run.alloc(100 * mib, "first main");
  auto const older = run.alloc(mib, "older main");
  run.forget_history();
  for (int step = 0; step < 6; ++step) {
    std::vector<std::int64_t> blocks;
    blocks.reserve(20);
    for (int i = 0; i < 20; ++i) {
      blocks.push_back(
          run.alloc((i / 2 + 1 + step % 2) * mib, fmt::format("f{} g{} main", i / 2, i % 2)));
    }
    for (auto const block : blocks) run.free(block);
    if (step == 2) run.free(older);
    run.time_us += 500;
  }
  return run;
}

TEST(Report, EachPointOfTheChartIsARealState) {
  scratch_folder const folder;
  auto const input = job_of(folder.write("run.json", busy_run().dump()));
  auto const start_ns = analyze(input).traces.at(0).start_ns;
  opened_page const opened{input, {.samples = 40}};
  auto const pool = opened.pools()[0];
  auto const times = summed(pool["times"]);
  auto const points = opened.chart(pool);
  EXPECT_LE(points.size(), 42);
  EXPECT_EQ(pool["bands"].size(), 9);
  for (std::size_t i = 1; i < points.size(); ++i) {
    live_options const then{.at = live_options::moment::time,
                            .time = {.value = start_ns + times[i]}};
    auto expected = points[i];
    for (auto& [site, bytes] : expected) bytes = 0;
    for (auto const& [site, bytes] : held_by(live(input, then).traces.at(0).pools.at(0).sites)) {
      expected[expected.contains(site) ? site : "other sites"] += bytes;
    }
    EXPECT_EQ(points[i], expected) << "point " << i;
  }
  // Each pause must show its own level, and not the top of the box before it.
  EXPECT_GE(std::ranges::count_if(points, [](auto& each) { return total(each) <= 101 * mib; }), 7);
}

TEST(Report, ThinningKeepsThePeakAndThePauses) {
  page::run_survey run;
  auto& chart = run.views.emplace_back().emplace_back().chart;
  auto& levels = chart.bands.emplace_back().bytes;
  for (std::int64_t i = 0; i < 1000; ++i) {
    chart.times_ns.push_back(i <= 501 ? i : i + 5000);
    levels.push_back(100 + i * 7 % 13);
  }
  levels[333] = 900;
  levels[501] = 1;
  while (page::thin_charts({&run, 1})) {
  }
  ASSERT_EQ(levels.size(), chart.times_ns.size());
  EXPECT_THAT(levels.size(), testing::AllOf(testing::Ge(32), testing::Lt(128)));
  EXPECT_THAT(chart.times_ns, testing::IsSupersetOf({0, 333, 501, 5999}));
  EXPECT_THAT(levels, testing::IsSupersetOf({900, 1}));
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
