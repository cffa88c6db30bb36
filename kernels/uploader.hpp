#pragma once

#include <array>
#include <span>

#include "kernels/runtime.hpp"

namespace memprof::cuda {

/// Copies columns to the device through two pinned buffers: one fills while the other is sent.
/// Pieces that land side by side share a transfer, so many small pools cost no more than one.
class uploader {
 public:
  explicit uploader(cudaStream_t stream);
  uploader(uploader const&) = delete;
  uploader& operator=(uploader const&) = delete;
  ~uploader();

  /// `source` is consumed before this returns, but reaches the stream only at the next `flush`.
  template <typename T>
  void send(T* target, std::span<T const> source) {
    send_bytes(reinterpret_cast<std::byte*>(target), std::as_bytes(source));
  }

  void flush();

 private:
  struct lane {
    pinned_bytes memory;
    owned_event sent;
  };

  void send_bytes(std::byte* target, std::span<std::byte const> source);

  cudaStream_t _stream;
  std::array<lane, 2> _lanes;
  std::byte* _target = nullptr;
  std::size_t _filled = 0;
};

}  // namespace memprof::cuda
