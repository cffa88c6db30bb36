// The runtime without kernels: devices, memory, streams, events and the controls.

#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "ptx_sim/tests/fixture.hpp"

namespace ptx_sim::test {
namespace {

using testing::ElementsAre;

class runtime : public fresh_machine {
 protected:
  /// Queues a copy of `source` to the pinned `int`.
  void download(device_array<int> const& source, cudaStream_t queue) {
    check(cudaMemcpyAsync(pinned, source.data(), sizeof(int), cudaMemcpyDeviceToHost, queue));
  }

  static void upload(device_array<int> const& target, int const* source, cudaStream_t queue) {
    check(cudaMemcpyAsync(target.data(), source, sizeof(int), cudaMemcpyHostToDevice, queue));
  }
};

TEST_F(runtime, the_device_says_what_it_is) {
  pretend({.memory_bytes = 1234});
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  EXPECT_THAT(properties.name, testing::HasSubstr("PTX interpreter"));
  EXPECT_EQ(properties.totalGlobalMem, 1234U);
  EXPECT_EQ(cudaGetDeviceProperties(&properties, 1), cudaErrorInvalidDevice);
}

TEST_F(runtime, without_devices_calls_fail) {
  pretend({.devices = 0});
  int count = -1;
  void* memory = nullptr;
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorNoDevice);
  EXPECT_EQ(count, 0);
  EXPECT_EQ(cudaMalloc(&memory, 1), cudaErrorNoDevice);
}

TEST_F(runtime, each_device_has_its_own_cap) {
  pretend({.devices = 2, .memory_bytes = 100});
  device_array<char> const most{60};
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, 41), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMallocFromPoolAsync(&memory, 41, pool, stream), cudaErrorMemoryAllocation);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  EXPECT_EQ(free, 40U);
  EXPECT_EQ(total, 100U);

  check(cudaSetDevice(1));
  EXPECT_NO_THROW(device_array<char>{100});
}

TEST_F(runtime, a_stream_ordered_free_makes_room_at_once) {
  pretend({.memory_bytes = 100});
  for (int i = 0; i < 2; ++i) {
    void* memory = nullptr;
    ASSERT_EQ(cudaMallocFromPoolAsync(&memory, 100, pool, stream), cudaSuccess);
    check(cudaFreeAsync(memory, stream));
  }
  EXPECT_EQ(read_counters().peak_device_bytes, 100U);
}

TEST_F(runtime, the_last_error_stays_until_it_is_taken) {
  EXPECT_EQ(cudaSetDevice(5), cudaErrorInvalidDevice);
  check(cudaSetDevice(0));
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidDevice");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(runtime, threads_have_their_own_device_and_last_error) {
  pretend({.devices = 4});
  std::vector<int> seen(4, -1);
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (int& device : seen) {
      threads.emplace_back([&device, wanted = static_cast<int>(threads.size())] {
        check(cudaSetDevice(wanted));
        for (int i = 0; i < 200; ++i) {
          EXPECT_THAT(device_array{std::vector{i}}.to_host(), ElementsAre(i));
        }
        EXPECT_EQ(cudaSetDevice(4), cudaErrorInvalidDevice);
        check(cudaGetDevice(&device));
      });
    }
  }
  EXPECT_THAT(seen, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(runtime, a_pageable_source_must_last_until_a_wait) {
  device_array<int> const cells{100};
  enum class fate : std::uint8_t { kept, changed, freed };
  auto const run = [&](fate source_is) {
    auto source = std::make_unique<std::vector<int>>(100, 7);
    check(cudaMemcpyAsync(cells.data(), source->data(), 400, cudaMemcpyHostToDevice, stream));
    if (source_is == fate::changed) source->back() = 8;
    if (source_is == fate::freed) source.reset();
    check(cudaStreamSynchronize(stream));
    return cells.to_host();
  };
  EXPECT_THAT(run(fate::kept), testing::Each(7));
  EXPECT_DEATH(run(fate::changed), "changed or freed before a wait");
  EXPECT_DEATH(run(fate::freed), "changed or freed before a wait|use-after-free");
}

TEST_F(runtime, a_pageable_target_is_written_as_late_as_possible) {
  device_array const cell{std::vector{1}};
  check(cudaDeviceSynchronize());
  int value = 0;
  check(cudaMemcpyAsync(&value, cell.data(), sizeof value, cudaMemcpyDeviceToHost, stream));
  EXPECT_EQ(value, 0);
  check(cudaStreamSynchronize(stream));
  EXPECT_EQ(value, 1);
}

TEST_F(runtime, describing_a_device_needs_no_context_but_using_it_does) {
  pretend({.devices = 3});
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 1));
  EXPECT_EQ(read_counters().contexts, 0U);
  check(cudaSetDevice(2));
  EXPECT_EQ(read_counters().contexts, 0b100U);
}

TEST_F(runtime, a_pinned_source_is_read_as_late_as_possible) {
  device_array<int> const cell{1};
  *pinned = 1;
  upload(cell, pinned, stream);
  *pinned = 2;
  check(cudaStreamSynchronize(stream));
  EXPECT_THAT(cell.to_host(), ElementsAre(2));
}

TEST_F(runtime, the_default_stream_waits_for_blocking_streams_only) {
  cudaStream_t blocking = nullptr;
  check(cudaStreamCreate(&blocking));
  device_array const cell{std::vector{1}};
  int const two = 2;
  int const three = 3;
  upload(cell, &two, blocking);
  upload(cell, &three, stream);
  EXPECT_THAT(cell.to_host(), ElementsAre(2));
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(blocking));
}

TEST_F(runtime, waiting_for_an_event_runs_its_stream_that_far_and_no_further) {
  cudaEvent_t uploaded = nullptr;
  check(cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming));
  device_array<int> const cell{1};
  int const one = 1;
  upload(cell, &one, stream);
  check(cudaEventRecord(uploaded, stream));
  check(cudaMemsetAsync(cell.data(), 0, sizeof(int), stream));

  check(cudaStreamWaitEvent(other_stream, uploaded));
  check(cudaEventRecord(uploaded, stream));  // Too late to change what the wait means.
  check(cudaEventDestroy(uploaded));
  download(cell, other_stream);
  check(cudaStreamSynchronize(other_stream));

  EXPECT_EQ(*pinned, 1);
}

TEST_F(runtime, elapsed_time_needs_both_events_recorded_and_reached) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float milliseconds = -1;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
  check(cudaEventRecord(start, stream));
  check(cudaEventRecord(end, stream));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
  check(cudaEventSynchronize(end));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaSuccess);
  EXPECT_GE(milliseconds, 0);
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
}

TEST_F(runtime, counters_follow_allocations_and_copies) {
  device_array const kept{std::vector<char>(10)};
  device_array{std::vector<char>(30)}.to_host(5);

  counters const counted = read_counters();
  EXPECT_EQ(counted.allocations, 2U);
  EXPECT_EQ(counted.host_to_device_bytes, 40U);
  EXPECT_EQ(counted.device_to_host_bytes, 5U);
  EXPECT_EQ(counted.copied_or_filled_bytes, 45U);
  EXPECT_EQ(counted.synchronizations, 3U);
  EXPECT_EQ(counted.peak_device_bytes, 40U);
  EXPECT_EQ(counted.live_device_bytes, 10U);

  reset_counters();
  EXPECT_EQ(read_counters().allocations, 0U);
  EXPECT_EQ(read_counters().peak_device_bytes, 10U);
}

TEST_F(runtime, only_the_chosen_call_fails) {
  void* memory = nullptr;
  fail_call(1);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(cudaFree(nullptr), cudaSuccess);
  EXPECT_TRUE(failure_pending());
  EXPECT_EQ(cudaMalloc(&memory, 1), cudaErrorMemoryAllocation);
  EXPECT_FALSE(failure_pending());
  EXPECT_EQ(read_counters().allocations, 0U);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
}

TEST_F(runtime, misuse_stops) {
  device_array<int> const cells{2};
  std::vector<int> host(3);
  EXPECT_DEATH(cudaMemcpy(host.data(), cells.data(), 12, cudaMemcpyDeviceToHost),
               "out-of-bounds copy of 12 bytes at offset 0 of a 8-byte allocation");
  EXPECT_DEATH(cudaMemcpy(host.data(), cells.data(), 4, cudaMemcpyHostToDevice),
               "does not match its pointers, which go from device to host");
  EXPECT_DEATH(cudaFree(cells.data() + 1), "not a live device allocation");
  EXPECT_DEATH(cudaFree(pinned), "not a live device allocation");
  EXPECT_DEATH((cudaFreeAsync(cells.data(), stream), cudaFree(cells.data())), "not a live device");
  EXPECT_DEATH((cudaStreamDestroy(stream), cudaStreamSynchronize(stream)), "destroyed or unknown");
}

TEST(environment, gives_the_first_settings) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which has not read them yet.
  setenv("PTX_SIM_DEVICES", "3", 1);
  EXPECT_EXIT(std::exit(current_settings().devices), testing::ExitedWithCode(3), "");
  unsetenv("PTX_SIM_DEVICES");
}

}  // namespace
}  // namespace ptx_sim::test
