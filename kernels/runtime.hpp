#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "memprof/errors.hpp"

// Owners for the CUDA runtime's resources. Every call is checked, except in destructors: a failure
// there is either sticky, and the next checked call reports it, or harmless.

namespace memprof::cuda {

/// @throws backend_error
inline void check(cudaError_t status, char const* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or CUB would blame its next launch for it.
  auto const message = std::string{"CUDA failed "} + doing + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw device_memory_error{message};
  throw backend_error{message};
}

template <auto Destroy>
struct destroy_with {
  template <typename Handle>
  void operator()(Handle handle) const {
    if (Destroy(handle) != cudaSuccess) cudaGetLastError();
  }
};

using owned_stream = std::unique_ptr<CUstream_st, destroy_with<cudaStreamDestroy>>;
using owned_event = std::unique_ptr<CUevent_st, destroy_with<cudaEventDestroy>>;
using owned_pool = std::unique_ptr<CUmemPoolHandle_st, destroy_with<cudaMemPoolDestroy>>;
using pinned_bytes = std::unique_ptr<std::byte, destroy_with<cudaFreeHost>>;

/// A pool of our own: the device's default pool belongs to whatever framework shares the process.
inline owned_pool make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t handle = nullptr;
  check(cudaMemPoolCreate(&handle, &properties), "creating a memory pool");
  owned_pool pool{handle};
  // By default a pool gives its memory back at every synchronisation, and each stage has one.
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "configuring the memory pool");
  return pool;
}

/// A stream, and the pool from which its work takes memory.
struct stream_view {
  operator cudaStream_t() const { return handle; }

  cudaStream_t handle = nullptr;
  cudaMemPool_t pool = nullptr;
};

inline void synchronize(cudaStream_t stream) {
  check(cudaStreamSynchronize(stream), "waiting for the device");
}

/// Uninitialised device memory, allocated and freed in stream order.
template <typename T>
  requires std::is_trivially_copyable_v<T>
class device_buffer {
 public:
  device_buffer() = default;

  device_buffer(std::size_t size, stream_view stream) : _size{size}, _stream{stream} {
    if (size == 0) return;
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, size * sizeof(T), stream.pool, stream),
          "allocating device memory");
    _data = static_cast<T*>(memory);
  }

  /// A copy of a few values. Whole columns go through a `transfer_channel`.
  device_buffer(std::span<T const> values, stream_view stream)
      : device_buffer{values.size(), stream} {
    if (values.empty()) return;
    check(
        cudaMemcpyAsync(_data, values.data(), values.size_bytes(), cudaMemcpyHostToDevice, stream),
        "copying to the device");
    synchronize(stream);  // CUDA may read `values` at any time until then.
  }

  device_buffer(device_buffer&& other) noexcept { *this = std::move(other); }
  device_buffer& operator=(device_buffer&& other) noexcept {
    std::swap(_data, other._data);
    std::swap(_size, other._size);
    std::swap(_stream, other._stream);
    return *this;
  }
  ~device_buffer() {
    if (_data && cudaFreeAsync(_data, _stream) != cudaSuccess) cudaGetLastError();
  }

  T* data() const { return _data; }
  std::size_t size() const { return _size; }

  /// Sets every byte.
  void fill_bytes(unsigned char value) {
    if (_data) check(cudaMemsetAsync(_data, value, _size * sizeof(T), _stream), "filling memory");
  }

  /// Overwrites the first elements with all of `source`.
  void copy_front(device_buffer const& source) {
    if (source.size() == 0) return;
    check(cudaMemcpyAsync(_data, source.data(), source.size() * sizeof(T), cudaMemcpyDeviceToDevice,
                          _stream),
          "copying on the device");
  }

  /// Waits for the stream, and fills `target` from element `first` on.
  void read(std::span<T> target, std::size_t first = 0) const {
    if (target.empty()) return;
    check(cudaMemcpyAsync(target.data(), _data + first, target.size_bytes(), cudaMemcpyDeviceToHost,
                          _stream),
          "copying from the device");
    synchronize(_stream);
  }

  std::vector<T> to_host(std::size_t count) const {
    std::vector<T> values(count);
    read(values);
    return values;
  }
  std::vector<T> to_host() const { return to_host(_size); }

  T element(std::size_t index) const {
    T value{};
    read({&value, 1}, index);
    return value;
  }

 private:
  T* _data = nullptr;
  std::size_t _size = 0;
  stream_view _stream;
};

}  // namespace memprof::cuda
