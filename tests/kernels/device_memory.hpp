#pragma once

#include "kernels/runtime.hpp"

namespace memprof::test {

using device_memory = std::unique_ptr<void, cuda::destroy_with<cudaFree>>;

/// As a training job would. Null if there is no room.
inline device_memory take_device_memory(int device, std::size_t bytes) {
  cuda::check(cudaSetDevice(device), "selecting the device");
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) == cudaSuccess) return device_memory{memory};
  cudaGetLastError();
  return nullptr;
}

}  // namespace memprof::test
