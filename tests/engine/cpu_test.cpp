#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "tests/engine/oracle.hpp"
#include "tests/engine/properties.hpp"
#include "tests/engine/random_series.hpp"

namespace memprof::test {

INSTANTIATE_TEST_SUITE_P(cpu, engine_properties, ::testing::Values(&engine::cpu_backend));

namespace {

/// Shards and slices, even of the shortest series.
engine::backend const& divided_cpu() {
  static auto const device = engine::make_cpu_backend({.slice = 7, .parts = 3, .unsharded = 2});
  return *device;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(divided_cpu, engine_properties, ::testing::Values(&divided_cpu));

TEST(cpu_shards, take_over_a_table_that_outgrows_the_cache) {
  random_series const generated{1, {.events = 200'000, .addresses = 100'000}};
  auto const series = generated.view();
  engine::query const wanted{.live_sets = {engine::moment::peak()}, .partners = true};
  for (auto const pairs : {engine::pairing::replace, engine::pairing::lifo}) {
    auto const expected = oracle(series, 0, {.pairs = pairs}, wanted);
    for (std::size_t const parts : {1U, 2U, 5U}) {
      auto const device = engine::make_cpu_backend({.slice = 20'000, .parts = parts});
      auto const got = engine::replay(*device, {&series, 1}, {.pairs = pairs}, wanted);
      EXPECT_TRUE(got.at(0).partners == expected.partners) << parts;
      EXPECT_TRUE(got.at(0).live_sets == expected.live_sets) << parts;
    }
  }
}

TEST(ordering, one_late_event_is_found_at_the_edge_of_any_threads_slice) {
  constexpr std::size_t slice = model::rows_per_slice;
  engine::workload const generated{{.events = 9 * slice, .late_per_thousand = 0}};
  for (auto late = slice; late < 9 * slice; late += slice) {
    auto series = generated.view();
    std::vector times(series.time.begin(), series.time.end());
    std::swap(times[late - 1], times[late]);
    series.time = times;
    auto const answers = engine::replay(engine::cpu_backend(), {&series, 1},
                                        {.pairs = engine::pairing::none}, {.order = true});
    EXPECT_EQ(answers.at(0).order.row(static_cast<engine::position>(late)), late - 1);
  }
}

}  // namespace memprof::test
