// One test for each kind of bug. Each runs the same code twice: correct, then with the bug.

#include <gmock/gmock.h>
#include <cub/device/device_scan.cuh>

#include <array>
#include <numeric>
#include <vector>

#include "ptx_sim/tests/fixture.hpp"

namespace ptx_sim::test {
namespace {

using testing::Each;
using testing::ElementsAre;

__global__ void fill(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }

__global__ void copy(int const* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void count_threads(int* total, bool atomically) {
  if (atomically) {
    atomicAdd(total, 1);
  } else {
    *total += 1;
  }
}

__global__ void reverse(int* out, bool with_barrier) {
  __shared__ std::array<int, 64> staged;
  staged[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (with_barrier) __syncthreads();
  out[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void ballot_in_lower_half(int* out, unsigned members) {
  if (threadIdx.x < 16) *out = static_cast<int>(__ballot_sync(members, 1));
  __syncthreads();
}

/// Adds, but never goes below `floor`. Associative only if the floor is never met.
struct clamped_sum {
  int floor;

  __host__ __device__ int operator()(int a, int b) const { return a + b < floor ? floor : a + b; }
};

using seeded_bug = fresh_machine;

TEST_F(seeded_bug, out_of_bounds_write) {
  auto const run = [](unsigned threads) {
    device_array<int> const out{8};
    fill<<<1, threads>>>(out.data(), 7);
    return out.to_host();
  };
  EXPECT_THAT(run(8), Each(7));
  EXPECT_DEATH(run(9), "out-of-bounds write of 4 bytes at offset 32 of a 32-byte .*fill");
}

TEST_F(seeded_bug, use_after_free) {
  auto const run = [](bool free_first) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, sizeof(int)));
    if (free_first) check(cudaFree(memory));
    fill<<<1, 1>>>(static_cast<int*>(memory), 7);
    return free_first ? cudaDeviceSynchronize() : cudaFree(memory);
  };
  EXPECT_EQ(run(false), cudaSuccess);
  EXPECT_DEATH(run(true), "write of freed device memory");
}

TEST_F(seeded_bug, misaligned_access) {
  auto const run = [](int offset) {
    device_array<char> const out{8};
    fill<<<1, 1>>>(reinterpret_cast<int*>(out.data() + offset), 7);
    return out.to_host()[4];
  };
  EXPECT_EQ(run(4), 7);
  EXPECT_DEATH(run(2), "misaligned write of 4 bytes at offset 2");
}

TEST_F(seeded_bug, host_dereferences_a_device_pointer) {
  device_array const value{std::vector{7}};
  EXPECT_THAT(value.to_host(), ElementsAre(7));
  EXPECT_DEATH(*pinned = *static_cast<int volatile*>(value.data()),
               "the host dereferenced a device pointer");
}

TEST_F(seeded_bug, zero_size_launch) {
  auto const run = [](unsigned blocks) {
    device_array<int> const out{1};
    fill<<<blocks, 1>>>(out.data(), 7);
    return out.to_host();
  };
  EXPECT_THAT(run(1), ElementsAre(7));
  EXPECT_DEATH(run(0), "launch with an empty grid");
}

TEST_F(seeded_bug, missing_synchronization_before_reading_results) {
  auto const run = [&](bool synchronize) {
    *pinned = 0;
    device_array<int> const out{1};
    fill<<<1, 1, 0, stream>>>(out.data(), 7);
    check(cudaMemcpyAsync(pinned, out.data(), sizeof(int), cudaMemcpyDeviceToHost, stream));
    if (synchronize) check(cudaStreamSynchronize(stream));
    return *pinned;
  };
  EXPECT_EQ(run(true), 7);
  EXPECT_EQ(run(false), 0);
}

TEST_F(seeded_bug, host_pointer_in_a_kernel) {
  auto const run = [](int* out) {
    fill<<<1, 1>>>(out, 7);
    check(cudaDeviceSynchronize());
    return *out;
  };
  int pageable = 0;
  EXPECT_EQ(run(pinned), 7);
  EXPECT_DEATH(run(&pageable), "write through a host or null pointer");
}

TEST_F(seeded_bug, uninitialised_device_read) {
  auto const run = [](unsigned written) {
    device_array<int> const in{8};
    device_array<int> const out{8};
    fill<<<1, written>>>(in.data(), 7);
    copy<<<1, 8>>>(in.data(), out.data());
    return out.to_host();
  };
  EXPECT_THAT(run(8), Each(7));
  EXPECT_DEATH(run(6), "read of uninitialised memory at offset 24");
}

TEST_F(seeded_bug, work_on_the_wrong_stream) {
  auto const run = [&](cudaStream_t consumer) {
    device_array<int> const middle{1};
    fill<<<1, 1, 0, stream>>>(middle.data(), 7);
    copy<<<1, 1, 0, consumer>>>(middle.data(), pinned);
    check(cudaStreamSynchronize(consumer));
    return *pinned;
  };
  EXPECT_EQ(run(stream), 7);
  EXPECT_DEATH(run(other_stream), "read of uninitialised memory");
}

TEST_F(seeded_bug, global_memory_race) {
  auto const run = [](unsigned blocks, unsigned threads, bool atomically) {
    device_array const total{std::vector{0}};
    count_threads<<<blocks, threads>>>(total.data(), atomically);
    return total.to_host().front();
  };
  EXPECT_EQ(run(5, 40, true), 200);
  EXPECT_DEATH(run(2, 1, false), "data race .* global memory");
  EXPECT_DEATH(run(1, 2, false), "data race .* global memory");
}

TEST_F(seeded_bug, missing_syncthreads) {
  auto const run = [](bool with_barrier) {
    device_array<int> const out{64};
    reverse<<<1, 64>>>(out.data(), with_barrier);
    return out.to_host().front();
  };
  EXPECT_EQ(run(true), 63);
  EXPECT_DEATH(run(false), "data race .* shared memory");
}

/// Steps of -2 to 2 in no order.
std::vector<int> steps(std::size_t size) {
  std::vector<int> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<int>(i * i % 101 % 5) - 2;
  return values;
}

TEST_F(seeded_bug, non_associative_scan_operator) {
  auto const matches_a_serial_scan = [](clamped_sum sum) {
    std::vector<int> values = steps(1000);
    device_array const data{values};
    run_cub([&](void* storage, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveScan(storage, bytes, data.data(), data.data(), sum, 1000);
    });
    std::partial_sum(values.begin(), values.end(), values.begin(), sum);
    return data.to_host() == values;
  };
  EXPECT_TRUE(matches_a_serial_scan({-10'000}));
  EXPECT_FALSE(matches_a_serial_scan({0}));
}

TEST_F(seeded_bug, undersized_cub_storage) {
  auto const run = [](std::size_t divisor) {
    device_array const data{std::vector(20'000, 1)};
    auto const scan = [&](void* storage, std::size_t& bytes) {
      check(cub::DeviceScan::InclusiveScan(storage, bytes, data.data(), data.data(), clamped_sum{},
                                           20'000));
    };
    std::size_t bytes = 0;
    scan(nullptr, bytes);
    device_array<std::byte> const storage{bytes / divisor};
    scan(storage.data(), bytes);
    return data.to_host().back();
  };
  EXPECT_EQ(run(1), 20'000);
  // CUB asks for some slack, so a small shortfall touches nothing outside the buffer.
  EXPECT_DEATH(run(8), "out-of-bounds write .*DeviceScanInitKernel");
}

TEST_F(seeded_bug, shared_memory_overrun) {
  auto const run = [](unsigned threads) {
    device_array<int> const out{threads};
    reverse<<<1, threads>>>(out.data(), true);
    return out.to_host().front();
  };
  EXPECT_EQ(run(64), 63);
  EXPECT_DEATH(run(65), "out-of-bounds write at offset 256 of 256 bytes of shared memory");
}

TEST_F(seeded_bug, member_mask_names_absent_lanes) {
  auto const run = [&](unsigned members) {
    ballot_in_lower_half<<<1, 32>>>(pinned, members);
    check(cudaDeviceSynchronize());
    return *pinned;
  };
  EXPECT_EQ(run(0xffff), 0xffff);
  EXPECT_DEATH(run(0xffffffff), "deadlock");
  EXPECT_DEATH(run(0xff), "lane 8 is missing from its own member mask");
}

TEST_F(seeded_bug, stream_ordered_memory_used_out_of_order) {
  auto const run = [&](cudaStream_t user, cudaStream_t awaited_first) {
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, sizeof(int), pool, stream));
    fill<<<1, 1, 0, user>>>(static_cast<int*>(memory), 7);
    check(cudaFreeAsync(memory, stream));
    check(cudaStreamSynchronize(awaited_first));
    return cudaDeviceSynchronize();
  };
  EXPECT_EQ(run(stream, stream), cudaSuccess);
  EXPECT_DEATH(run(other_stream, other_stream), "before its stream has allocated it");
  EXPECT_DEATH(run(other_stream, stream), "write of freed device memory");
}

TEST_F(seeded_bug, memory_or_stream_of_another_device) {
  pretend({.devices = 2});
  device_array<int> const out{1};
  auto const run = [&](int device, cudaStream_t queue) {
    check(cudaSetDevice(device));
    fill<<<1, 1, 0, queue>>>(out.data(), 7);
    return cudaDeviceSynchronize();
  };
  EXPECT_EQ(run(0, stream), cudaSuccess);
  EXPECT_DEATH(run(1, nullptr), "write of device 0's memory from device 1");
  EXPECT_DEATH(run(1, stream), "stream of device 0 while device 1 is current");
}

TEST_F(seeded_bug, uninitialised_memory_stays_so_through_a_copy) {
  auto const run = [&](unsigned written) {
    device_array<int> const first{4};
    device_array<int> const second{4};
    fill<<<1, written>>>(first.data(), 7);
    check(cudaMemcpy(second.data(), first.data(), 4 * sizeof(int), cudaMemcpyDeviceToDevice));
    copy<<<1, 4>>>(second.data(), first.data());
    return first.to_host();
  };
  EXPECT_THAT(run(4), Each(7));
  EXPECT_DEATH(run(2), "read of uninitialised memory at offset 8");
}

TEST_F(seeded_bug, a_race_passes_without_shadow_checks) {
  pretend({.shadow_checks = false});
  device_array const total{std::vector{0}};
  count_threads<<<1, 32>>>(total.data(), false);
  EXPECT_THAT(total.to_host(), ElementsAre(1));
}

}  // namespace
}  // namespace ptx_sim::test
