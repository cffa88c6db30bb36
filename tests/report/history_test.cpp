#include <gmock/gmock.h>

#include "report/view/view.hpp"
#include "tests/report/opened_page.hpp"
#include "tests/support/queries.hpp"

// The blocks over time that a page holds, and what is left of them when it has too little room.

namespace memprof::test {
namespace {

void expect_real_states(job const& input, report_options const& options, std::string const& by) {
  opened_page const opened{input, options};
  auto const pool = opened.pools()[0];
  auto const& bands = pool["history"]["bands"][by];
  std::set<std::string> named;
  for (auto const& band : bands) named.insert(opened.text(band["label"]));
  auto const events = summed(pool["history"]["points"]["events"]);
  auto const points = opened.chart(pool, by);
  for (std::size_t i = 0; i < points.size(); i += points.size() / 12 + 1) {
    live_options const then{
        .at = live_options::moment::event, .rows = {.by = by, .top = 0}, .events = events[i]};
    holdings expected;
    for (auto const& [label, bytes] : held_by(live(input, then).traces.at(0).pools.at(0).sites))
      expected[named.contains(label) ? label : "other sites"] += bytes;
    EXPECT_EQ(points[i], expected) << by << " at event " << events[i];
  }
}

TEST(ReportHistory, EachPointIsARealStateWhateverIsLeftOut) {
  auto const input = job_of(data_path("training/batch_2.pickle.gz"));
  for (auto const* by : {"site", "category"}) {
    expect_real_states(input, {}, by);
    expect_real_states(input, {.blocks = 20}, by);
    expect_real_states(input, {.samples = 40}, by);
  }
}

TEST(ReportHistory, APauseShowsItsOwnLevel) {
  scratch_folder const folder;
  opened_page const opened{job_of(folder.write("run.json", busy_run().dump())), {.samples = 40}};
  auto const points = opened.chart(opened.pools()[0]);
  EXPECT_LE(points.size(), 42);
  EXPECT_GE(std::ranges::count_if(points, [](auto& each) { return total(each) <= 101 * mib; }), 7);
}

TEST(ReportHistory, KeepsEveryBlockUpToItsLimitAndThenTheLargest) {
  snapshot_script run;
  for (int i = 0; i < 100; ++i) run.free(run.alloc((1 + i * 37 % 100) * mib, "f"));
  scratch_folder const folder;
  auto const input = job_of(folder.write("run.json", run.dump()));
  EXPECT_EQ(opened_page(input, {.blocks = 100}).pools()[0]["history"]["isWhole"], true);
  auto const past = opened_page(input, {.blocks = 3}).pools()[0]["history"];
  EXPECT_EQ(past["isWhole"], false);
  EXPECT_EQ(past["omittedBlocks"], 97);
  EXPECT_THAT(past["blocks"]["bytes"].get<std::vector<std::int64_t>>(),
              testing::UnorderedElementsAre(100 * mib, 99 * mib, 98 * mib));
}

TEST(ReportHistory, OtherSitesAreNotTheLargestBand) {
  snapshot_script run;
  for (int i = 0; i < 150; ++i) run.alloc(mib, fmt::format("f{}", i));
  scratch_folder const folder;
  opened_page const opened{job_of(folder.write("run.json", run.dump()))};
  auto at_peak = opened.chart(opened.pools()[0]).back();
  EXPECT_EQ(total(at_peak), 150 * mib);
  EXPECT_LT(at_peak["other sites"], mib);
}

TEST(ReportHistory, ThinningKeepsThePeakThePausesAndEveryByte) {
  page::pool_view view;
  auto& past = view.past;
  past.bands.front().resize(2);
  for (std::size_t i = 0; i < 1000; ++i) {
    auto const event = static_cast<std::int64_t>(i);
    past.points.push_back({event, i <= 501 ? event : event + 5000, 100 + event * 7 % 13});
  }
  past.points[333].bytes = 900;
  past.points[501].bytes = 1;
  for (std::size_t i = 0; i < 1000; ++i) past.blocks.push_back({{i, i + 1}, past.points[i].bytes});
  view.moments.push_back({.point = 702});
  while (page::thin(view)) {
  }
  EXPECT_THAT(past.points.size(), testing::AllOf(testing::Ge(32), testing::Lt(128)));
  EXPECT_EQ(past.points.at(view.moments.front().point).events, 702);
  EXPECT_EQ(past.omitted_blocks + std::ssize(past.blocks), 1000);
  auto levels = past.bands.front().front().summed;
  ASSERT_EQ(levels.size(), past.points.size());
  for (auto const& block : past.blocks) levels.at(block.lives.begin) += block.bytes;
  for (std::size_t i = 0; i < levels.size(); ++i) EXPECT_EQ(levels[i], past.points[i].bytes);
  EXPECT_THAT(levels, testing::IsSupersetOf({900, 1}));
}

}  // namespace
}  // namespace memprof::test
