#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <stdexcept>
#include <vector>

namespace ptx_sim::test {

/// Throws unless a runtime call succeeded.
inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorName(status)};
}

/// One `cudaMalloc` of exactly the size asked for, so that any overrun leaves the allocation.
template <typename T>
class device_array {
 public:
  explicit device_array(std::size_t size) : _size{size} {
    void* memory = nullptr;
    check(cudaMalloc(&memory, size * sizeof(T)));
    _data = static_cast<T*>(memory);
  }
  explicit device_array(std::vector<T> const& values) : device_array{values.size()} {
    check(cudaMemcpy(_data, values.data(), _size * sizeof(T), cudaMemcpyHostToDevice));
  }
  device_array(device_array const&) = delete;
  device_array& operator=(device_array const&) = delete;
  ~device_array() { cudaFree(_data); }

  T* data() const { return _data; }

  std::vector<T> to_host() const { return to_host(_size); }
  std::vector<T> to_host(std::size_t count) const {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), _data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* _data = nullptr;
  std::size_t _size;
};

/// Makes both calls of a CUB algorithm: `algorithm(storage, bytes)` first sizes, then runs.
template <typename Algorithm>
void run_cub(Algorithm const& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  device_array<std::byte> const storage{bytes};
  check(algorithm(storage.data(), bytes));
}

}  // namespace ptx_sim::test
