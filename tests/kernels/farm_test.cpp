// Several pretended devices, which cuda_test.cpp cannot count on.

#include <gmock/gmock.h>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "job/gpus/gpu_farm.hpp"
#include "kernels/cuda_backend.hpp"
#include "ptx_sim/control.hpp"
#include "tests/kernels/device_memory.hpp"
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
    farm.emplace(settings, jobs::gpu_farm::devices::all_chosen, model::memory_store(), user)
        .wait_until_started();
    return *farm;
  }

  bool agrees(jobs::gpu_farm& gpus, std::size_t pools) const {
    std::vector const views(pools, generated.view());
    return gpus.replay(views, {}, engine::every_stage()) ==
           engine::replay(engine::cpu_backend(), views, {}, engine::every_stage());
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
  auto const training = take_device_memory(1, memory - 1000);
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

TEST_F(several_devices, one_thread_reads_on_while_the_devices_start) {
  auto const bytes = contents_of(data_path("snapshot/protocol4.pickle.gz"));
  for (auto const* name : {"rank0", "rank1", "rank2", "rank3"}) {
    settings.paths.emplace_back(name);
    settings.in_memory[name] = bytes;
  }
  settings.threads = 1;
  settings.backend = backend_choice::cpu;
  auto const expected = written(analyze(settings), output_format::csv);

  ptx_sim::configure({.devices = 3, .start_ups_hang = true});
  std::optional<progress> at_start;
  settings.on_progress = [&, reports = 0](progress const& now) mutable {
    // The count only ends a run that has failed.
    if (at_start || (now.bytes_read < now.total_bytes && ++reports < 600)) return;
    at_start = now;
    ptx_sim::configure({.devices = 3});
  };
  settings.backend = backend_choice::cuda;
  EXPECT_EQ(written(analyze(settings), output_format::csv), expected);
  EXPECT_EQ(at_start->bytes_read, 4 * bytes.size());
  EXPECT_EQ(at_start->traces_done, 0U);
}

}  // namespace
}  // namespace memprof::test
