// Several pretended devices, which cuda_test.cpp cannot count on.

#include <gmock/gmock.h>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "job/gpu_farm.hpp"
#include "kernels/cuda_backend.hpp"
#include "kernels/runtime.hpp"
#include "ptx_sim/control.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

/// All tests of this program get three devices, small enough to fill.
class three_small_devices : public ::testing::Environment {
 public:
  void SetUp() override {
    auto wanted = ptx_sim::current_settings();
    wanted.devices = 3;
    wanted.memory_bytes = 64 << 20;
    ptx_sim::configure(wanted);
    // CUB remembers how many devices its first call saw.
    engine::workload const generated{{.events = 10}};
    engine::replay(*cuda::make_backend(), std::vector{generated.view()}, {}, {});
  }
};

auto const* const machine = ::testing::AddGlobalTestEnvironment(new three_small_devices);

class several_devices : public ::testing::Test {
 protected:
  void SetUp() override { ptx_sim::configure({.devices = 3, .memory_bytes = memory}); }
  void TearDown() override {
    ptx_sim::fail_call(-1);
    ptx_sim::configure(usual);
  }

  jobs::gpu_farm& start() {
    farm.emplace(settings, false, model::memory_store(), user).wait_until_started();
    return *farm;
  }

  bool agrees(jobs::gpu_farm& gpus, std::size_t pools) const {
    std::vector const views(pools, generated.view());
    return gpus.replay(views, {}, engine::every_stage()) ==
           engine::replay(engine::cpu_backend(), views, {}, engine::every_stage());
  }

  static cuda::device_buffer<char> occupy(int device, std::size_t left_bytes) {
    cuda::check(cudaSetDevice(device), "selecting the device");
    return {memory - left_bytes, nullptr};
  }

  static constexpr std::size_t memory = 4 << 20;
  engine::workload generated{{.events = 300, .sites = 5}};
  ptx_sim::settings usual = ptx_sim::current_settings();
  std::vector<std::string> notes;
  job settings{.gpu_min_events = 0,
               .on_note = [this](std::string_view note) { notes.emplace_back(note); }};
  jobs::notifier user{settings};
  std::optional<jobs::gpu_farm> farm;
};

TEST_F(several_devices, every_chosen_device_gets_work_and_no_other) {
  settings.devices = parse_ranges("0,2");
  auto& gpus = start();
  // One device may come back for more before the other wakes, but not every time.
  for (int round = 0; round < 50 && gpus.usage_by_device().size() < 2; ++round)
    ASSERT_TRUE(agrees(gpus, 12));
  EXPECT_THAT(gpus.usage_by_device(), ElementsAre(Key(0), Key(2)));
  EXPECT_THAT(notes, ElementsAre());
}

TEST_F(several_devices, small_pools_share_one_launch) {
  settings.gpu_min_events = 1'000'000;
  auto& gpus = start();
  EXPECT_TRUE(agrees(gpus, 40));
  auto const usage = gpus.usage_by_device();
  ASSERT_EQ(usage.size(), 1U);
  EXPECT_EQ(usage.begin()->second.batches, 1U);
}

TEST_F(several_devices, pools_of_different_traces_share_launches) {
  settings.devices = {{1, 1}};
  auto& gpus = start();
  constexpr std::size_t traces = 16;
  std::atomic<std::size_t> right = 0;
  {
    std::vector<std::jthread> readers(traces);
    for (auto& reader : readers) reader = std::jthread{[&] { right += agrees(gpus, 1) ? 1 : 0; }};
  }
  EXPECT_EQ(right, traces);
  EXPECT_LT(gpus.usage_by_device().at(1).batches, traces);
}

TEST_F(several_devices, a_full_or_failing_device_leaves_its_work_to_the_others) {
  auto const training = occupy(1, 1000);
  auto& gpus = start();
  for (int round = 0; round < 50 && notes.size() < 2; ++round) {
    // Which call it hits depends on the threads, and a few can fail without harm.
    if (!ptx_sim::failure_pending()) ptx_sim::fail_call(30);
    ASSERT_TRUE(agrees(gpus, 6));
    gpus.wait_until_started();
  }
  EXPECT_THAT(notes, Contains(::testing::AllOf(HasSubstr("GPU 1: "), HasSubstr("other GPUs"))));
  EXPECT_EQ(notes.size(), 2U);
  EXPECT_FALSE(gpus.usage_by_device().contains(1));
}

TEST_F(several_devices, the_cpu_takes_over_when_all_are_nearly_full) {
  std::array const training{occupy(0, 2000), occupy(1, 2000), occupy(2, 2000)};
  settings.paths = {data_path("xplane")};
  EXPECT_EQ(written(analyze(settings), output_format::json),
            written(analyze(job_of(settings.paths[0])), output_format::json));
  EXPECT_THAT(notes, Contains(HasSubstr("going on with the CPU")));
}

}  // namespace
}  // namespace memprof::test
