#include <gmock/gmock.h>

#include "job/job_runner.hpp"
#include "replay/blocks/awaited_blocks.hpp"
#include "report/survey.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class shared_replay : public ::testing::Test {
 protected:
  /// Each step keeps 1 MiB more than the one before, and needs 8 MiB for a moment.
  void train(int steps) {
    for (int step = 1; step <= steps; ++step) {
      auto const activations = run.alloc(8 * mib, "forward");
      run.alloc(step * mib, "history");
      run.free(activations);
      run.mark("START", "Optimizer.step#SGD.step");
      run.mark("END", "Optimizer.step#SGD.step");
    }
  }

  job input() const { return job_of(folder.write("run.json", run.dump())); }

  void with_trace(auto visit) const {
    auto const read = input();
    jobs::job_runner{read}.ask_all(
        [&](auto const& selected, auto&&... /*unused*/) { visit(selected); });
  }

  scratch_folder folder;
  snapshot_script run;
};

TEST_F(shared_replay, a_report_pairs_a_pool_once) {
  train(4);
  run.fail(900 * mib, mib);
  for (auto const* by : {"site", "shape"}) {
    int pairings = 0;
    with_trace([&](replay::selected_trace const& selected) {
      auto counting = selected;
      counting.run_engine = [&](auto series, engine::rules const& how,
                                engine::query const& wanted) {
        for (auto const& each : series) {
          bool const is_of_blocks =
              each.events.kind.data() == selected.pools.front()->allocated.kind.data();
          pairings += is_of_blocks && how.pairs != engine::pairing::none ? 1 : 0;
        }
        return selected.run_engine(series, how, wanted);
      };
      auto const survey = page::survey_trace(
          counting, {by},
          {.points = 64, .blocks = 16, .block_stacks = 8, .bands = 8, .stacks = 8, .pieces = 16});
      EXPECT_EQ(survey.pools.at(0).peak_bytes, 18 * mib);
      EXPECT_EQ(survey.growth.pools.at(0).verdict, growth_verdict::leak);
      EXPECT_EQ(survey.ooms.at(0).failures.size(), 1);
    });
    EXPECT_EQ(pairings, 1) << by;
  }
}

TEST_F(shared_replay, every_question_reports_the_same_problems) {
  run.alloc(mib, "weights");
  auto const older = run.alloc(2 * mib, "weights");
  run.forget_history();
  run.free(older);
  train(3);
  auto const expected = problems_of(analyze(input()).traces.at(0));
  EXPECT_EQ(expected, (problems{{"allocated_before_trace", 1}, {"history_incomplete", 1}}));
  EXPECT_EQ(problems_of(whatif(input()).traces.at(0)), expected);
  EXPECT_EQ(problems_of(oom(input()).traces.at(0)), expected);
  EXPECT_EQ(problems_of(growth(input()).traces.at(0)), expected);

  auto smaller = input();
  smaller.capacity_bytes = 2 * mib;
  EXPECT_EQ(problems_of(whatif(smaller).traces.at(0)), expected) << "a capacity to try is no doubt";
}

TEST_F(shared_replay, the_steps_that_growth_finds_group_and_select) {
  train(3);
  run.alloc(20 * mib, "evaluate");
  auto const found = growth(input()).traces.at(0).pools.at(0);
  ASSERT_EQ(found.steps, 3);

  EXPECT_EQ(rows_of(analyze(input(), {{"step"}}).traces.at(0).pools.at(0).at_peak),
            (rows{{"after the last step", 20 * mib},
                  {"step 3", 3 * mib},
                  {"step 2", 2 * mib},
                  {"step 1", mib}}));
  auto narrowed = input();
  for (auto const& [step, end_bytes, peak_bytes, reserved_bytes] : found.levels) {
    narrowed.steps = {step, step};
    auto const pool = analyze(narrowed).traces.at(0).pools.at(0);
    EXPECT_EQ(levels_of(pool), (levels{end_bytes - step * mib, peak_bytes, end_bytes})) << step;
  }
  narrowed.steps = {4, 9};
  EXPECT_EQ(levels_of(analyze(narrowed).traces.at(0).pools.at(0)),
            (levels{6 * mib, 26 * mib, 26 * mib}));
  narrowed.steps = {5, 9};
  EXPECT_THAT([&] { analyze(narrowed); }, ThrowsMessage<usage_error>(HasSubstr("steps 1 to 4")));
}

TEST_F(shared_replay, no_steps_are_made_up_where_nothing_repeats) {
  run.alloc(mib, "weights");
  EXPECT_EQ(rows_of(analyze(input(), {{"step"}}).traces.at(0).pools.at(0).at_peak),
            (rows{{"outside any step", mib}}));
  auto narrowed = input();
  narrowed.steps = {1, 1};
  EXPECT_THAT([&] { analyze(narrowed); }, ThrowsMessage<usage_error>(HasSubstr("marks no steps")));
}

TEST_F(shared_replay, a_request_to_free_finds_its_block) {
  auto const older = run.alloc(mib, "older");
  auto const never_freed = run.alloc(mib, "older");
  run.forget_history();
  auto const freed = run.alloc(mib, "freed");
  auto const left_open = run.alloc(mib, "open");
  for (auto const address : {left_open, older, never_freed, freed}) run.request_free(address);
  run.alloc(mib, "meanwhile");
  run.complete_free(freed);
  run.complete_free(older);

  std::vector<engine::position> blocks;
  with_trace([&](replay::selected_trace const& selected) {
    auto const replayed = replay_pool(selected, *selected.pools.front(), {.partners = true});
    auto const awaited = awaited_blocks(replayed);
    auto const& requests = replayed.pool->awaiting_free;
    for (std::size_t row = 0; row < requests.rows(); ++row) {
      if (opens_block(requests.kind[row])) blocks.push_back(awaited[row]);
    }
  });
  EXPECT_THAT(blocks, ElementsAre(1, 4, engine::before_trace, 0));
}

}  // namespace

}  // namespace memprof::test
