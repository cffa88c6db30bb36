#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

class window : public ::testing::Test {
 protected:
  /// Levels 100, 600, 100, 300, 350, 150, 50, at 10 to 70 ns.
  job between(std::int64_t from, std::int64_t until) const {
    auto input = job_of(folder.write(
        "t.xplane.pb", xspace({{{alloc(10, 1, 100, "weights"), alloc(20, 2, 500, "spike"),
                                 dealloc(30, 2, 500), alloc(40, 3, 200, "a"), alloc(50, 4, 50, "b"),
                                 dealloc(60, 3, 200), dealloc(70, 1, 100)}}})));
    input.window = {{{time_point::clock::file_ns, from}}, {{time_point::clock::file_ns, until}}};
    return input;
  }

  static auto points(job const& input, timeline_options const& options) {
    std::vector<std::pair<std::int64_t, std::int64_t>> found;
    auto const answer = timeline(input, options);
    for (auto const& point : answer.traces.at(0).pools.at(0).samples)
      found.emplace_back(point.time_ns, point.bytes);
    return found;
  }

  scratch_folder folder;
};

TEST_F(window, a_summary_keeps_the_blocks_that_are_live_at_its_start) {
  auto const pool = analyze(between(35, 60)).traces.at(0).pools.at(0);
  EXPECT_EQ(levels_of(pool), (levels{100, 350, 150}));
  EXPECT_EQ(rows_of(pool.at_peak), (rows{{"a", 200}, {"weights", 100}, {"b", 50}}));
  EXPECT_EQ(std::pair(pool.allocs, pool.frees), std::pair(2L, 1L));
  EXPECT_EQ(pool.peak_time_ns, 50);
  EXPECT_EQ(std::ranges::max(pool.timeline), 350);
}

TEST_F(window, its_start_can_be_the_peak_even_without_events) {
  for (auto const until : {26, 40}) {
    auto const pool = analyze(between(25, until)).traces.at(0).pools.at(0);
    EXPECT_EQ(levels_of(pool), (levels{600, 600, until == 26 ? 600 : 300}));
    EXPECT_EQ(rows_of(pool.at_peak), (rows{{"spike", 500}, {"weights", 100}}));
  }
}

TEST_F(window, timelines_and_live_sets_stay_inside) {
  EXPECT_THAT(points(between(35, 60), {0}),
              ElementsAre(Pair(40, 300), Pair(50, 350), Pair(60, 150)));
  EXPECT_THAT(points(between(25, 40), {0}),
              ElementsAre(Pair(30, 600), Pair(30, 100), Pair(40, 300)));
  EXPECT_THAT(points(between(25, 26), {0}), ElementsAre(Pair(25, 600)));
  EXPECT_THAT(points(between(35, 40), {.which = timeline_options::curve::peak_allocated}),
              ElementsAre(Pair(40, 600)));
  EXPECT_EQ(live(between(35, 60)).traces.at(0).pools.at(0).live_bytes, 350);
  EXPECT_EQ(
      live(between(35, 60), {.at = live_options::moment::end}).traces.at(0).pools.at(0).live_bytes,
      150);
}

TEST_F(window, the_steps_of_a_recording_follow_each_other) {
  auto input = job_of(data_path("xplane/mlp_steps.xplane.pb"));
  auto const whole = analyze(input).traces.at(0).pools.at(0);
  input.steps = {0, 0};
  auto const first = analyze(input).traces.at(0).pools.at(0);
  input.steps = {1, 1000};
  auto const rest = analyze(input).traces.at(0).pools.at(0);
  EXPECT_LT(first.last_time_ns, rest.first_time_ns);
  EXPECT_LT(first.allocs, rest.allocs);
  EXPECT_EQ(first.peak_step, 0);
  EXPECT_EQ(std::max(first.peak_bytes, rest.peak_bytes), whole.peak_bytes);

  input.steps = {1000, 1000};
  EXPECT_THAT([&] { analyze(input); }, ThrowsMessage<usage_error>(HasSubstr("in steps 0 to")));
}

TEST_F(window, is_refused_where_it_has_no_meaning) {
  EXPECT_THROW(export_trace(between(1, 2)), usage_error);
  EXPECT_THROW(analyze(between(2, 1)), usage_error);
}

}  // namespace
}  // namespace memprof::test
