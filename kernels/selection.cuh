#pragma once

#include <thrust/copy.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cuda/std/functional>
#include <vector>

#include "kernels/primitives.cuh"

namespace memprof::cuda {

/// Lends Thrust its scratch memory in stream order, and frees it on going out of scope.
class scratch_allocator {
 public:
  using value_type = char;

  explicit scratch_allocator(stream_view stream) : _stream{stream} {}

  char* allocate(std::ptrdiff_t bytes) {
    return _buffers.emplace_back(static_cast<std::size_t>(bytes), _stream).data();
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}

 private:
  stream_view _stream;
  std::vector<device_buffer<char>> _buffers;
};

struct selection {
  device_buffer<std::uint32_t> indices;  ///< The first `count` are meaningful.
  std::uint32_t count = 0;
};

/// The indices below `count` that pass `test`, in order. The test has a kernel of its own, since
/// Thrust's has no registers to spare for it.
template <typename Test>
selection select_indices(std::uint32_t count, stream_view stream, Test test) {
  device_buffer<bool> const passes{count, stream};
  for_each_index(count, stream,
                 [test, out = passes.data()] __device__(std::uint32_t i) { out[i] = test(i); });
  device_buffer<std::uint32_t> indices{count, stream};
  scratch_allocator scratch{stream};
  thrust::counting_iterator<std::uint32_t> const all{0};
  try {
    auto const* const end =
        thrust::copy_if(thrust::cuda::par_nosync(scratch).on(stream.handle), all, all + count,
                        passes.data(), indices.data(), ::cuda::std::identity{});
    auto const kept = static_cast<std::uint32_t>(end - indices.data());
    return {std::move(indices), kept};
  } catch (thrust::system_error const& failure) {
    throw backend_error{std::string{"CUDA failed selecting: "} + failure.what()};
  }
}

}  // namespace memprof::cuda
