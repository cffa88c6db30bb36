#pragma once

#include <array>
#include <functional>
#include <span>

#include "engine/host_resources.hpp"
#include "kernels/runtime.hpp"

namespace memprof::cuda {

/// A stream, with two pinned buffers through which whole columns go to and from the device.
/// Several threads fill or empty one buffer while the other is on its way.
class transfer_channel {
 public:
  /// Bytes on the host, or zeros if `data` is null.
  struct part {
    void const* data = nullptr;
    std::size_t bytes = 0;
  };
  /// Is given some bytes and their offset. Called from several threads.
  using consumer = std::function<void(std::size_t, std::span<std::byte const>)>;

  /// Large enough to repay waking the threads, and small enough to stay in their shared cache.
  static constexpr std::size_t usual_buffer_bytes = std::size_t{4} << 20;

  /// `buffer_bytes` is a power of two, from 256 up.
  explicit transfer_channel(cudaMemPool_t pool, std::size_t buffer_bytes = usual_buffer_bytes);
  transfer_channel(transfer_channel const&) = delete;
  transfer_channel& operator=(transfer_channel const&) = delete;
  ~transfer_channel();

  stream_view stream() const { return {_stream.get(), _pool}; }

  /// Queues a copy of `parts`, laid end to end, to `target`. They are not needed after the call.
  /// Parts share transfers, so many small pools cost no more than one.
  void send(void* target, std::span<part const> parts, engine::host_resources const& host);

  /// Waits for the stream, and hands over `bytes` bytes in slices, which are multiples of 8 bytes
  /// but for the last.
  void fetch(void const* source, std::size_t bytes, engine::host_resources const& host,
             consumer const& consume);

 private:
  struct buffer {
    pinned_bytes memory;
    owned_event copied;
  };

  void queue_copy(void* to, void const* from, std::size_t bytes, cudaMemcpyKind direction,
                  buffer const& through);

  cudaMemPool_t _pool;
  std::size_t _buffer_bytes;
  std::size_t _slice_bytes = _buffer_bytes / 32;
  owned_stream _stream;
  std::array<buffer, 2> _buffers;
};

}  // namespace memprof::cuda
