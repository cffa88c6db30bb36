// What decides the speed on a GPU and can be counted without one. The build refuses spills.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "kernels/cuda_backend.hpp"
#include "ptx_sim/control.hpp"
#include "tests/support/queries.hpp"
#include "tools/generate/pack_writer.hpp"

namespace memprof::test {
namespace {

std::uint64_t on_device(ptx_sim::counters const& counted) {
  return counted.global_bytes_read + counted.global_bytes_written + counted.copied_or_filled_bytes;
}

std::uint64_t over_pcie(ptx_sim::counters const& counted) {
  return counted.host_to_device_bytes + counted.device_to_host_bytes;
}

void print(std::string_view what, ptx_sim::counters const& counted, std::size_t events) {
  auto const share = [events](std::uint64_t bytes) {
    return static_cast<double>(bytes) / static_cast<double>(events);
  };
  fmt::print(
      "{}, bytes an event: {:.1f} on the device, {:.1f} over PCIe, {:.1f} held; "
      "{} launches, {} waits\n",
      what, share(on_device(counted)), share(over_pcie(counted)), share(counted.peak_device_bytes),
      counted.launches, counted.synchronizations);
}

class traffic : public ::testing::Test {
 protected:
  void SetUp() override {
    auto fast = _usual;
    fast.devices = 1;
    fast.shadow_checks = false;
    fast.memory_bytes = ptx_sim::settings{}.memory_bytes;
    ptx_sim::configure(fast);
  }
  void TearDown() override { ptx_sim::configure(_usual); }

  static ptx_sim::counters count(std::vector<engine::series_view> const& series,
                                 engine::query const& wanted, engine::event_limits limits = {}) {
    ptx_sim::reset_counters();
    auto const answers = engine::replay(*cuda::make_backend(), series, {}, wanted, {limits});
    EXPECT_TRUE(answers == engine::replay(engine::cpu_backend(), series, {}, wanted));
    return ptx_sim::read_counters();
  }

 private:
  ptx_sim::settings _usual = ptx_sim::current_settings();
};

TEST_F(traffic, a_million_events_move_few_bytes) {
  constexpr std::size_t events = 1'000'000;
  engine::workload const generated{{.events = events, .late_per_thousand = 0}};
  auto series = generated.view();
  std::vector<std::uint64_t> addresses(events);
  std::ranges::transform(series.events.address, addresses.begin(), [](std::uint64_t address) {
    return 0x7F00'0000'0000 + (address / 256 * 0x9E3779B1 % (1U << 30)) * 256;  // 30 bits vary.
  });
  series.events.address = addresses;

  auto const counted = count({series}, engine::every_stage());
  print("in order", counted, events);
  EXPECT_LE(on_device(counted), 300 * events);
  EXPECT_LE(over_pcie(counted), 32 * events);
}

TEST_F(traffic, analyze_sends_an_unordered_pack_once_and_takes_back_no_event) {
  generate::training_run const run{{.events = 200'000}};
  auto const events = static_cast<std::size_t>(run.memory_events());
  std::ostringstream bytes;
  generate::write_pack(bytes, run);
  auto const pack = std::move(bytes).str();
  job input{.paths = {"pack"}, .backend = backend_choice::cpu, .in_memory = {{"pack", pack}}};
  auto const expected = written(analyze(input), output_format::csv);
  input.backend = backend_choice::cuda;
  ptx_sim::reset_counters();
  EXPECT_EQ(written(analyze(input), output_format::csv), expected);

  auto const counted = ptx_sim::read_counters();
  print("unordered", counted, events);
  EXPECT_GE(counted.host_to_device_bytes, 37 * events);  // With the times, so out of order.
  EXPECT_LE(over_pcie(counted), 40 * events);
  EXPECT_LT(counted.device_to_host_bytes, events / 4);
}

TEST_F(traffic, a_series_of_several_chunks_is_also_sent_once) {
  constexpr std::size_t events = 20'000;
  engine::workload const generated{{.events = events, .live_addresses = 100}};
  EXPECT_LE(over_pcie(count({generated.view()}, {}, {.chunk = events / 4})), 38 * events);
}

TEST_F(traffic, pools_share_launches_and_waits) {
  for (std::uint32_t const late : {0U, 200U}) {
    auto const count_for = [&](std::size_t pools) {
      engine::workload const generated{{.events = 20'000 / pools, .late_per_thousand = late}};
      return count(std::vector(pools, generated.view()), engine::every_stage());
    };
    auto const few = count_for(2);
    auto const many = count_for(200);
    EXPECT_LE(many.launches, few.launches);
    EXPECT_EQ(many.synchronizations, few.synchronizations);
  }
}

TEST_F(traffic, only_answers_come_back) {
  engine::workload const generated{{.events = 100, .sites = 2, .late_per_thousand = 0}};
  auto const counted =
      count(std::vector(40, generated.view()), {.live_sets = {engine::moment::peak()}});
  EXPECT_LT(counted.device_to_host_bytes, 40U * 128);
}

}  // namespace
}  // namespace memprof::test
