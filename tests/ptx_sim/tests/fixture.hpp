#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include "ptx_sim/control.hpp"
#include "ptx_sim/tests/device_array.hpp"

namespace ptx_sim::test {

/// Like `configure`, but keeps the compute capability that the process started with.
inline void pretend(settings wanted) {
  wanted.compute_capability = current_settings().compute_capability;
  configure(wanted);
}

/// Starts each test with default settings, zeroed counters, two streams, a pool and a pinned `int`.
class fresh_machine : public testing::Test {
 protected:
  void SetUp() override {
    fail_call(-1);
    pretend({});
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaStreamCreateWithFlags(&other_stream, cudaStreamNonBlocking));
    cudaMemPoolProps on_first_device{};
    on_first_device.allocType = cudaMemAllocationTypePinned;
    on_first_device.location.type = cudaMemLocationTypeDevice;
    check(cudaMemPoolCreate(&pool, &on_first_device));
    void* memory = nullptr;
    check(cudaMallocHost(&memory, sizeof(int)));
    pinned = static_cast<int*>(memory);
    *pinned = 0;
    reset_counters();
  }

  void TearDown() override {
    pretend({});
    check(cudaFreeHost(pinned));
    check(cudaMemPoolDestroy(pool));
    check(cudaStreamDestroy(stream));
    check(cudaStreamDestroy(other_stream));
  }

  cudaStream_t stream = nullptr;
  cudaStream_t other_stream = nullptr;
  cudaMemPool_t pool = nullptr;
  int* pinned = nullptr;
};

}  // namespace ptx_sim::test
