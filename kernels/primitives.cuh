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
void for_each_index(std::size_t count, cudaStream_t stream, Body body) {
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
void run_cub(char const* doing, cudaStream_t stream, Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), doing);
  device_buffer<std::byte> const scratch{std::max<std::size_t>(bytes, 1), stream};
  check(algorithm(scratch.data(), bytes), doing);
}

/// How many of the sorted `values` are below `bound`.
template <typename T>
constexpr std::uint32_t count_below(T const* values, std::uint32_t count, T bound) {
  std::uint32_t low = 0;
  for (auto high = count; low < high;) {
    auto const middle = low + (high - low) / 2;
    if (values[middle] < bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Which range holds an index. Work is divided by element, so uneven ranges cost nothing extra.
struct range_finder {
  explicit range_finder(device_buffer<std::uint32_t> const& all_edges)
      : edges{all_edges.data()}, inner_edges{static_cast<std::uint32_t>(all_edges.size() - 2)} {}

  constexpr std::uint32_t operator()(std::uint32_t index) const {
    return count_below(edges + 1, inner_edges, index + 1);
  }

  std::uint32_t const* edges;
  std::uint32_t inner_edges;
};

}  // namespace memprof::cuda
