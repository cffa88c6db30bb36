#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

// Each expected peak is that of a run that was really made, on the stand-in.

namespace memprof::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::Ne;
using testing::ThrowsMessage;

constexpr std::int64_t mib = 1 << 20;

job runs(std::initializer_list<std::string> names, std::optional<std::int64_t> capacity = {}) {
  job input{.capacity_bytes = capacity, .backend = backend_choice::cpu};
  for (auto const& name : names) input.paths.push_back(data_path(name + ".pickle.gz"));
  return input;
}

prediction predicted(job const& input, predict_options const& options) {
  return predict(input, options).pools.at(0);
}

void expect_near(prediction const& made, std::int64_t truth, double share) {
  EXPECT_LE(made.low_bytes, truth);
  EXPECT_GE(made.high_bytes, truth);
  EXPECT_NEAR(static_cast<double>(made.peak_bytes) / static_cast<double>(truth), 1, share);
}

TEST(predict, two_runs_give_another_batch_to_the_byte_in_either_order) {
  auto const made =
      predicted(runs({"training/batch_4", "training/batch_2"}), {parse_varied("batch=4,2"), 16});
  EXPECT_EQ(made.peak_bytes, 1'043'193'912);
  EXPECT_EQ(made.purpose.during, phase::backward);
  EXPECT_EQ(made.beyond_data, 4);
  // A line through the two peaks would give 742 MiB, since the smaller one lies in the optimizer.
  EXPECT_EQ(
      predicted(runs({"training/batch_2", "training/batch_4"}), {parse_varied("batch=2,4"), 2})
          .purpose.during,
      phase::optimizer);
}

TEST(predict, the_largest_batch_goes_by_reserved_bytes_and_leaves_headroom) {
  auto const largest = [](std::int64_t capacity, std::optional<std::int64_t> headroom) {
    return predicted(runs({"training/batch_2", "training/batch_4"}, capacity),
                     {.vary = parse_varied("batch=2,4"), .headroom_bytes = headroom});
  };
  EXPECT_EQ(largest(1000 * mib, {}).largest, 14);
  EXPECT_EQ(largest(100 * mib, {}).largest, 0);
  EXPECT_EQ(largest(16384 * mib, {}).limit_bytes, 15360 * mib);
  EXPECT_GT(largest(16384 * mib, 0).largest, largest(16384 * mib, {}).largest);
}

TEST(predict, one_run_gives_another_batch_and_each_change) {
  expect_near(predicted(runs({"training/batch_4"}), {parse_varied("batch=4"), 16}), 1'043'193'912,
              0.001);
  auto const at_8 = [](run_changes const& changes) {
    return predicted(runs({"training/batch_2", "training/batch_4"}),
                     {parse_varied("batch=2,4"), 8, changes});
  };
  expect_near(at_8({.recompute = "all"}), 442'785'800, 0.001);
  expect_near(at_8({.recompute = "record.py:56"}), 442'785'800, 0.001);
  expect_near(at_8({.optimizer = optimizer_kind::sgd_momentum}), 631'824'440 - 73'484'288, 0.001);
  expect_near(predicted(runs({"training/ddp"}), {.changes = {.shards = 8}}), 474'583'864, 0.03);
  expect_near(predicted(runs({"training/late_start"}), {.changes = {.recompute = "all"}}),
              442'785'800, 0.001);
}

TEST(predict, the_layers_of_a_wrapped_model_are_its_blocks) {
  EXPECT_THAT(predicted(runs({"training/ddp"}), {.changes = {.recompute = "all"}}).caveats,
              Contains(HasSubstr("3 layers to recompute, named like record.py:56[*]")));
}

TEST(predict, what_cannot_be_told_is_refused_with_the_reason) {
  auto const refused = [](job const& input, predict_options const& options,
                          std::string const& why) {
    EXPECT_THAT([&] { predict(input, options); }, ThrowsMessage<usage_error>(HasSubstr(why)));
  };
  refused(runs({"training/batch_4", "stand_in/varying_lengths"}), {parse_varied("batch=4,8"), 16},
          "differ in more than");
  refused(runs({"training/batch_2", "training/batch_4"}), {parse_varied("batch=4,2"), 16},
          "differ in more than");
  refused(runs({"training/batch_2", "training/batch_4"}), {}, "one value for each run");
  refused(runs({"training/batch_4"}), {parse_varied("length=256"), 512}, "square");
  refused(runs({"training/batch_4"}), {parse_varied("batch=4")}, "--capacity");
  refused(runs({"training/batch_4"}), {.changes = {.recompute = "Nothing*"}}, "no layer like");
  refused(runs({"training/fsdp2"}), {.changes = {.shards = 16}}, "sharded");
  refused(runs({"stand_in/fragmented"}), {}, "shows no model");
  for (auto const* text : {"batch", "batch=", "batch=2,", "width=2", "batch=2;4"})
    EXPECT_THROW(parse_varied(text), usage_error) << text;
}

TEST(predict, sizes_beyond_any_device_stay_finite) {
  auto const made = predicted(runs({"training/batch_2", "training/batch_4"}, 1000 * mib),
                              {parse_varied("length=2,4"), 1 << 24});
  EXPECT_GT(made.low_bytes, mib * mib);
  EXPECT_EQ(made.fits, false);
}

TEST(advise, lists_what_fits_first_and_its_command_predicts_the_same) {
  auto const answer = advise(runs({"training/late_start"}, 560 * mib), {.batch = 8});
  EXPECT_EQ(answer.pools.at(0).fits, false);
  auto const& first = answer.remedies.at(0);
  EXPECT_EQ(first.kind, "accumulate");
  EXPECT_EQ(first.fits, true);
  EXPECT_EQ(first.peak_bytes,
            predicted(runs({"training/late_start"}),
                      {.changes = {.micro_batches = std::stoi(first.command.at(3))}})
                .peak_bytes);
  EXPECT_TRUE(std::ranges::is_partitioned(answer.remedies,
                                          [](remedy const& each) { return each.fits == true; }));
  EXPECT_TRUE(advise(runs({"training/late_start"}, 1000 * mib)).remedies.empty());
}

TEST(advise, promises_nothing_from_part_of_a_step_or_for_a_leak) {
  for (auto const* name : {"training/oom", "stand_in/dumps/rank2"}) {
    auto const answer = advise(runs({name}));
    EXPECT_FALSE(answer.remedies.empty());
    EXPECT_THAT(answer.remedies, Each(Field(&remedy::fits, Ne(true)))) << name;
  }
  EXPECT_EQ(advise(runs({"training/oom"})).pools.at(0).high_bytes, std::nullopt);
}

TEST(advise, oom_shows_the_best_changes_for_a_run_that_died_in_its_second_step) {
  auto const advice = conclude(oom(runs({"stand_in/died_in_second_step"}))).advice;
  EXPECT_THAT(advice,
              Contains(testing::AllOf(Field(&finding::kind, "make_it_fit"),
                                      Field(&finding::text, HasSubstr("Recompute the first")))));
  EXPECT_THAT(advice, Each(Field(&finding::kind, Ne("hold_less"))));
}

}  // namespace
}  // namespace memprof::test
