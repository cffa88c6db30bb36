// What only a pretended machine can show: failing calls and full memory.

#include <gmock/gmock.h>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "kernels/cuda_backend.hpp"
#include "ptx_sim/control.hpp"
#include "tests/engine/random_series.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

using ::testing::HasSubstr;

class pretended_machine : public ::testing::Test {
 protected:
  void TearDown() override {
    ptx_sim::fail_call(-1);
    ptx_sim::configure(usual);
  }

  ptx_sim::settings usual = ptx_sim::current_settings();
};

TEST_F(pretended_machine, a_failure_of_any_call_is_reported_and_leaks_nothing) {
  random_series const series{3, {.events = 12, .addresses = 3}};
  std::vector const views{series.view()};
  auto const run_on = [&](engine::backend const& device) {
    return engine::replay(device, views, {}, engine::every_stage(), {.limits = {.chunk = 8}});
  };
  auto const expected = run_on(engine::cpu_backend());
  auto const held = ptx_sim::live_resources();
  for (std::int64_t nth = 0;; ++nth) {
    ptx_sim::fail_call(nth);
    try {
      auto const answers = run_on(*cuda::make_backend());
      ASSERT_TRUE(answers == expected) << nth;
      if (!ptx_sim::failure_pending()) continue;  // It hit a destructor, after the work was done.
      EXPECT_GT(nth, 100);
      RecordProperty("faults", static_cast<int>(nth));
      break;
    } catch (backend_error const& failure) {
      ASSERT_THAT(failure.what(), HasSubstr("CUDA failed")) << nth;
    }
    ptx_sim::configure({});
    ASSERT_EQ(ptx_sim::live_resources(), held) << nth;
  }
}

TEST_F(pretended_machine, whichever_call_fails_cuda_answers_or_says_why_not) {
  auto const bytes = xspace({{{alloc(5, 1, 300, "a"), alloc(1, 2, 20, "b"), dealloc(7, 1, 300)}}});
  job input{.paths = {"rank0", "rank1"},
            .backend = backend_choice::cpu,
            .devices = {{0, 0}},
            .threads = 1,
            .chunk_events = 2,
            .in_memory = {{"rank0", bytes}, {"rank1", bytes}}};
  auto const expected = written(analyze(input), output_format::csv);
  auto const held = ptx_sim::live_resources();
  input.backend = backend_choice::cuda;
  int noticed = 0;
  for (std::int64_t nth = 0; nth == 0 || !ptx_sim::failure_pending(); ++nth) {
    ptx_sim::fail_call(nth);
    try {
      ASSERT_EQ(written(analyze(input), output_format::csv), expected) << nth;
    } catch (backend_error const& failure) {
      ASSERT_THAT(failure.what(), ::testing::ContainsRegex("CUDA|GPU")) << nth;
      ++noticed;
    }
    ASSERT_EQ(ptx_sim::live_resources(), held) << nth;
  }
  EXPECT_GT(noticed, 50);
  RecordProperty("faults", noticed);
}

TEST_F(pretended_machine, cuda_says_what_is_missing_or_too_old_and_opens_no_context) {
  auto input = job_of(data_path("xplane/mlp_steps.xplane.pb"));
  input.backend = backend_choice::cuda;
  for (auto const& [machine, reason] :
       {std::pair<ptx_sim::settings, char const*>{{.devices = 0}, "no GPU"},
        {{.driver_version = 11080}, "is too old: it supports CUDA 11.8"},
        {{.compute_capability = 61}, "is too old: it has compute capability 6.1"}}) {
    ptx_sim::configure(machine);
    ptx_sim::reset_counters();
    EXPECT_THAT(written(devices(), output_format::text), HasSubstr(reason));
    EXPECT_THAT([&] { analyze(input); },
                ::testing::ThrowsMessage<backend_error>(HasSubstr(reason)));
    EXPECT_EQ(ptx_sim::read_counters().contexts, 0U);
  }
}

TEST_F(pretended_machine, a_chunk_is_capped_however_large_the_card) {
  ptx_sim::configure({.memory_bytes = std::size_t{1} << 40});
  EXPECT_EQ(cuda::make_backend()->limits().chunk, 1U << 25);
}

TEST_F(pretended_machine, a_series_larger_than_device_memory_goes_in_chunks) {
  constexpr std::size_t memory = 300'000;
  engine::workload const generated{{.events = 12'000, .live_addresses = 200}};
  std::vector const views{generated.view()};
  ptx_sim::configure({.memory_bytes = memory});
  ptx_sim::reset_counters();
  EXPECT_TRUE(engine::replay(*cuda::make_backend(), views, {}, engine::every_stage()) ==
              engine::replay(engine::cpu_backend(), views, {}, engine::every_stage()));
  EXPECT_GT(ptx_sim::read_counters().host_to_device_bytes, memory);
}

}  // namespace
}  // namespace memprof::test
