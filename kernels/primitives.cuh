#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cstdint>

#include "kernels/runtime.hpp"

namespace memprof::cuda {

inline constexpr std::uint32_t threads_per_block = 256;

template <typename Body>
__global__ void __launch_bounds__(threads_per_block)
    for_each_kernel(std::uint32_t count, Body body) {
  auto const index = blockIdx.x * threads_per_block + threadIdx.x;
  if (index < count) body(index);
}

/// Runs `body(i)` on the device for every i below `count`.
template <typename Body>
void for_each_index(std::size_t count, stream_view stream, Body body) {
  if (count == 0) return;
  auto const blocks = static_cast<unsigned>((count + threads_per_block - 1) / threads_per_block);
  for_each_kernel<<<blocks, threads_per_block, 0, stream>>>(static_cast<std::uint32_t>(count),
                                                            body);
  check(cudaGetLastError(), "launching a kernel");
}

/// The sequence f(0), f(1), ..., computed where it is read.
template <typename Function>
auto sequence_of(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<std::uint32_t>{0}, function);
}

/// Calls a CUB algorithm twice, as it expects: to size its scratch memory, then to run.
template <typename Algorithm>
void run_cub(char const* doing, stream_view stream, Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), doing);
  device_buffer<std::byte> const scratch{std::max<std::size_t>(bytes, 1), stream};
  check(algorithm(scratch.data(), bytes), doing);
}

}  // namespace memprof::cuda
