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

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class pretended_machine : public ::testing::Test {
 protected:
  void TearDown() override {
    ptx_sim::fail_call(-1);
    ptx_sim::configure(usual);
  }

  job automatic_job() {
    return {.paths = {data_path("xplane/mlp_steps.xplane.pb")},
            .gpu_min_events = 1,
            .on_note = [this](std::string_view note) { notes.emplace_back(note); }};
  }

  ptx_sim::settings usual = ptx_sim::current_settings();
  std::vector<std::string> notes;
};

TEST_F(pretended_machine, a_failure_of_any_call_is_reported_and_leaks_nothing) {
  random_series const series{3, {.events = 12, .addresses = 3}};
  std::vector const views{series.view()};
  auto const run_on = [&](engine::backend const& device) {
    return engine::replay(device, views, {}, engine::every_stage(), {.chunk_events = 8});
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

TEST_F(pretended_machine, whichever_call_fails_auto_answers_and_cuda_says_why_not) {
  auto const bytes = xspace({{{alloc(5, 1, 300, "a"), alloc(1, 2, 20, "b"), dealloc(7, 1, 300)}}});
  auto input = automatic_job();
  input.paths = {"rank0", "rank1"};
  input.in_memory = {{"rank0", bytes}, {"rank1", bytes}};
  input.threads = 1;
  auto const answer_on = [&](backend_choice backend) {
    input.backend = backend;
    return written(analyze(input), output_format::csv);
  };
  auto const expected = answer_on(backend_choice::cpu);
  auto const held = ptx_sim::live_resources();
  int faults = 0;
  for (auto const backend : {backend_choice::automatic, backend_choice::cuda}) {
    int noticed = 0;
    for (std::int64_t nth = 0; nth == 0 || !ptx_sim::failure_pending(); ++nth) {
      notes.clear();
      ptx_sim::fail_call(nth);
      try {
        ASSERT_EQ(answer_on(backend), expected) << nth;
        noticed += notes.empty() ? 0 : 1;
      } catch (backend_error const& failure) {
        ASSERT_EQ(backend, backend_choice::cuda) << nth;
        ASSERT_THAT(failure.what(), ::testing::ContainsRegex("CUDA|GPU")) << nth;
        ++noticed;
      }
      ASSERT_EQ(ptx_sim::live_resources(), held) << nth;
      faults += ptx_sim::failure_pending() ? 0 : 1;
    }
    EXPECT_GT(noticed, 50);
  }
  RecordProperty("faults", faults);
}

TEST_F(pretended_machine, auto_uses_the_gpu_only_for_enough_events) {
  auto input = automatic_job();
  EXPECT_EQ(analyze(input).backend, "cuda");
  input.gpu_min_events = 1000;
  ptx_sim::reset_counters();
  EXPECT_EQ(analyze(input).backend, "cpu");
  EXPECT_EQ(ptx_sim::read_counters().allocations, 0U);
  EXPECT_THAT(notes, ElementsAre());
}

TEST_F(pretended_machine, auto_falls_back_with_a_note_but_cuda_does_not) {
  ptx_sim::configure({.memory_bytes = 1000});
  auto input = automatic_job();
  auto const answer = analyze(input);
  EXPECT_EQ(written(answer, output_format::json),
            written(analyze(job_of(input.paths[0])), output_format::json));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("going on with the CPU")));
  input.backend = backend_choice::cuda;
  EXPECT_THROW(analyze(input), backend_error);
}

TEST_F(pretended_machine, without_a_device_auto_is_silent_and_cuda_fails) {
  ptx_sim::configure({.devices = 0});
  auto input = automatic_job();
  EXPECT_EQ(analyze(input).backend, "cpu");
  EXPECT_THAT(notes, ElementsAre());
  EXPECT_THAT(devices().why_no_gpu, HasSubstr("no GPU"));
  input.verify = true;
  EXPECT_THROW(analyze(input), backend_error);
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
