// What `--backend auto` does to the machine's GPUs, and what it leaves alone.

#include <gmock/gmock.h>

#include <future>
#include <sstream>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "job/gpus/backend_switch.hpp"
#include "memprof/build_info.hpp"
#include "ptx_sim/control.hpp"
#include "tests/kernels/device_memory.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tools/generate/kineto_writer.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class automatic : public ::testing::Test {
 protected:
  void SetUp() override { pretend({.devices = 3}); }
  void TearDown() override {
    ptx_sim::fail_call(-1);
    ptx_sim::configure(usual);
    jobs::wait_for_start_ups();
  }

  static void pretend(ptx_sim::settings machine) {
    ptx_sim::configure(machine);
    ptx_sim::reset_counters();
  }

  engine::answer on_cpu() const {
    return std::move(engine::replay(engine::cpu_backend(), {&series, 1}, {}, wanted).front());
  }

  /// Races a CPU that is slower than any GPU: it answers only once they have all given up.
  /// Returns whether a GPU answered.
  bool gpu_answers() {
    notes.clear();
    std::stop_source gave_up;
    settings.on_note = [&](std::string_view note) {
      notes.emplace_back(note);
      gave_up.request_stop();
    };
    jobs::gpu_farm farm{settings, jobs::gpu_farm::devices::idle_only, model::memory_store(), user};
    auto const first = farm.race(series, {}, wanted, [&](std::stop_token const& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::stop_callback const also_on_losing{stop, [&] { gave_up.request_stop(); }};
      std::condition_variable_any{}.wait(lock, gave_up.get_token(), [] { return false; });
      throw_if_requested(stop);
      return on_cpu();
    });
    EXPECT_TRUE(first.answer == on_cpu());
    return first.is_gpu;
  }

  engine::workload generated{{.events = 20, .sites = 3, .late_per_thousand = 0}};
  engine::series_view series = generated.view();
  engine::query wanted = engine::every_stage();
  ptx_sim::settings usual = ptx_sim::current_settings();
  std::vector<std::string> notes;
  job settings{.gpu_min_events = 20};
  jobs::notifier user{settings};
};

TEST_F(automatic, two_gigabytes_of_profiler_traces_start_nothing) {
  std::ostringstream written;
  generate::write_kineto(written, generate::training_run{{.events = 200'000}});
  auto const trace = std::move(written).str();
  job input;
  while (input.paths.size() * trace.size() < 2'100'000'000) {
    input.in_memory[input.paths.emplace_back("rank" + std::to_string(input.paths.size()))] = trace;
  }
  auto const answer = analyze(input);
  EXPECT_EQ(answer.backend, "cpu");
  EXPECT_GE(answer.traces.back().pools.at(0).allocs, 100'000);
  jobs::wait_for_start_ups();
  EXPECT_EQ(ptx_sim::read_counters().contexts, 0U);
  EXPECT_EQ(ptx_sim::read_counters().driver_calls, 0U);
}

TEST_F(automatic, only_one_long_series_counts_however_many_short_ones_there_are) {
  auto const starts_a_gpu = [&](std::size_t threshold) {
    pretend({.devices = 3, .start_ups_hang = true});
    settings.gpu_min_events = threshold;
    jobs::backend_switch backends{settings, model::memory_store(), user};
    for (auto const& answer : backends.replay(std::vector(100, series), {}, wanted)) {
      EXPECT_TRUE(answer == on_cpu());
    }
    // The start-up runs beside this thread, and cannot end.
    for (int look = 0; look < 100'000 && threshold <= 20 && !is_starting_a_gpu(); ++look) {
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    EXPECT_EQ(backends.finish(), "cpu");
    return is_starting_a_gpu();
  };
  EXPECT_FALSE(starts_a_gpu(21));
  EXPECT_EQ(ptx_sim::read_counters().driver_calls, 0U);
  EXPECT_TRUE(starts_a_gpu(20));
}

TEST_F(automatic, one_series_takes_one_card_and_may_take_it_again) {
  EXPECT_TRUE(gpu_answers());
  EXPECT_TRUE(gpu_answers());
  EXPECT_EQ(ptx_sim::read_counters().contexts, 0b001U);
  EXPECT_THAT(notes, ElementsAre());
}

TEST_F(automatic, busy_cards_get_no_context_and_the_driver_stays_unstarted) {
  pretend({.devices = 3, .busy_devices = 0b111});
  EXPECT_FALSE(gpu_answers());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("is in use; going on with the CPU")));
  EXPECT_EQ(ptx_sim::read_counters().contexts, 0U);
  EXPECT_EQ(ptx_sim::read_counters().driver_calls, 0U);
}

TEST_F(automatic, it_takes_the_idle_card_beside_busy_ones_unless_that_was_not_chosen) {
  pretend({.devices = 3, .busy_devices = 0b011});
  settings.devices = {{0, 1}};
  EXPECT_FALSE(gpu_answers());
  EXPECT_EQ(ptx_sim::read_counters().contexts, 0U);
  settings.devices = {};
  EXPECT_TRUE(gpu_answers());
  EXPECT_EQ(ptx_sim::read_counters().contexts, 0b100U);
}

TEST_F(automatic, a_card_that_started_in_vain_is_let_go_without_touching_a_busy_one) {
  pretend({.devices = 2, .busy_devices = 0b01});
  std::jthread{[] { EXPECT_EQ(jobs::start_idle_gpu({}, {}, {}).value().device, 1); }}.join();
  jobs::wait_for_start_ups();
  EXPECT_EQ(ptx_sim::read_counters().contexts, 0b10U);
}

TEST_F(automatic, a_card_is_busy_if_a_framework_in_this_process_has_filled_it) {
  pretend({.shadow_checks = false});
  ASSERT_TRUE(gpu_answers());
  auto const training = take_device_memory(0, 600 << 20);
  EXPECT_FALSE(gpu_answers());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("is in use")));
}

TEST_F(automatic, it_says_that_the_driver_or_the_card_is_too_old) {
  for (auto const& [machine, reason] :
       {std::pair<ptx_sim::settings, char const*>{{.driver_version = 11080}, "supports CUDA 11.8"},
        {{.compute_capability = 61}, "has compute capability 6.1"}}) {
    pretend(machine);
    EXPECT_FALSE(gpu_answers());
    EXPECT_THAT(notes, ElementsAre(::testing::AllOf(HasSubstr("too old"), HasSubstr(reason))));
    EXPECT_EQ(ptx_sim::read_counters().driver_calls, 0U);
  }
}

TEST_F(automatic, without_a_gpu_it_says_nothing) {
  pretend({.devices = 0});
  settings.on_note = [&](std::string_view note) { notes.emplace_back(note); };
  jobs::gpu_farm farm{settings, jobs::gpu_farm::devices::idle_only, model::memory_store(), user};
  EXPECT_FALSE(
      farm.race(series, {}, wanted, [&](auto const& /*stop*/) { return on_cpu(); }).is_gpu);
  EXPECT_THROW(farm.wait_until_started(), backend_error);
  EXPECT_THAT(notes, ElementsAre());
}

TEST_F(automatic, a_card_with_too_little_memory_leaves_it_to_the_cpu) {
  pretend({.memory_bytes = 1000});
  EXPECT_FALSE(gpu_answers());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("out of memory; going on with the CPU")));
}

TEST_F(automatic, whichever_call_fails_the_answer_is_right_and_nothing_leaks) {
  auto const held = ptx_sim::live_resources();
  int noticed = 0;
  // The sweep over one replay fails each call; here, a sample covers the paths around it.
  for (std::int64_t nth = 0; nth == 0 || !ptx_sim::failure_pending(); nth += nth < 12 ? 1 : 17) {
    ptx_sim::fail_call(nth);
    if (!gpu_answers()) {
      ASSERT_THAT(notes, ElementsAre(HasSubstr("going on with the CPU"))) << nth;
      ++noticed;
    }
    jobs::wait_for_start_ups();
    ASSERT_EQ(ptx_sim::live_resources(), held) << nth;
  }
  EXPECT_GT(noticed, 20);
}

TEST_F(automatic, many_threads_race_several_cards_and_every_answer_is_right) {
  jobs::gpu_farm farm{settings, jobs::gpu_farm::devices::idle_only, model::memory_store(), user};
  auto const race_until_two_cards_work = [&](int cpu_microseconds) {
    bool all_right = true;
    for (int round = 0; round < 20 || farm.usage_by_device().size() < 2; ++round) {
      auto const first = farm.race(series, {}, wanted, [&](std::stop_token const& stop) {
        std::this_thread::sleep_for(std::chrono::microseconds{cpu_microseconds * (round % 5)});
        throw_if_requested(stop);
        return on_cpu();
      });
      all_right = all_right && first.answer == on_cpu();
    }
    return all_right;
  };
  std::vector<std::future<bool>> lanes;
  for (int const microseconds : {100, 2000, 20'000}) {
    lanes.push_back(std::async(std::launch::async, race_until_two_cards_work, microseconds));
  }
  for (auto& lane : lanes) EXPECT_TRUE(lane.get());
}

}  // namespace
}  // namespace memprof::test
