#include "kernels/transfer.hpp"

#include <algorithm>
#include <cstring>

namespace memprof::cuda {
namespace {

/// Parts laid end to end.
class joined_parts {
 public:
  explicit joined_parts(std::span<transfer_channel::part const> parts) : _parts{parts} {
    for (auto const part : parts) _starts.push_back(_starts.back() + part.bytes);
  }

  std::size_t bytes() const { return _starts.back(); }

  /// Fills `target` with the bytes from `offset` on.
  void copy(std::size_t offset, std::span<std::byte> target) const {
    auto i = static_cast<std::size_t>(std::ranges::upper_bound(_starts, offset) - _starts.begin());
    for (--i; !target.empty(); offset = _starts[++i]) {
      auto const taken = std::min(target.size(), _starts[i + 1] - offset);
      if (auto const* data = static_cast<std::byte const*>(_parts[i].data)) {
        std::memcpy(target.data(), data + (offset - _starts[i]), taken);
      } else {
        std::memset(target.data(), 0, taken);
      }
      target = target.subspan(taken);
    }
  }

 private:
  std::span<transfer_channel::part const> _parts;
  std::vector<std::size_t> _starts{0};
};

void wait_for(owned_event const& event) {
  check(cudaEventSynchronize(event.get()), "waiting for a transfer");
}

}  // namespace

transfer_channel::transfer_channel(cudaMemPool_t pool, std::size_t buffer_bytes)
    : _pool{pool}, _buffer_bytes{buffer_bytes} {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  _stream.reset(stream);
  for (auto& each : _buffers) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, _buffer_bytes), "allocating pinned memory");
    each.memory.reset(static_cast<std::byte*>(memory));
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    each.copied.reset(event);
  }
}

transfer_channel::~transfer_channel() {
  // After an error, a copy may still be using a buffer.
  if (cudaStreamSynchronize(_stream.get()) != cudaSuccess) cudaGetLastError();
}

void transfer_channel::queue_copy(void* to, void const* from, std::size_t bytes,
                                  cudaMemcpyKind direction, buffer const& through) {
  check(cudaMemcpyAsync(to, from, bytes, direction, _stream.get()), "copying a column");
  check(cudaEventRecord(through.copied.get(), _stream.get()), "recording an event");
}

void transfer_channel::send(void* target, std::span<part const> parts,
                            engine::host_resources const& host) {
  joined_parts const source{parts};
  for (std::size_t sent = 0; sent < source.bytes(); sent += _buffer_bytes) {
    host.pace();
    auto const& [memory, copied] = _buffers.front();
    std::span const staged{memory.get(), std::min(_buffer_bytes, source.bytes() - sent)};
    wait_for(copied);
    host.for_each_slice(staged.size(), _slice_bytes, [&](std::size_t begin, std::size_t end) {
      source.copy(sent + begin, staged.subspan(begin, end - begin));
    });
    queue_copy(static_cast<std::byte*>(target) + sent, staged.data(), staged.size(),
               cudaMemcpyHostToDevice, _buffers.front());
    std::swap(_buffers.front(), _buffers.back());
  }
}

void transfer_channel::fetch(void const* source, std::size_t bytes,
                             engine::host_resources const& host, consumer const& consume) {
  auto const length_at = [&](std::size_t offset) {
    return std::min(_buffer_bytes, bytes - offset);
  };
  auto const request = [&](std::size_t offset, buffer const& into) {
    if (offset >= bytes) return;
    queue_copy(into.memory.get(), static_cast<std::byte const*>(source) + offset, length_at(offset),
               cudaMemcpyDeviceToHost, into);
  };
  request(0, _buffers.front());
  for (std::size_t fetched = 0; fetched < bytes; fetched += _buffer_bytes) {
    host.pace();
    request(fetched + _buffer_bytes, _buffers.back());
    wait_for(_buffers.front().copied);
    std::span const staged{_buffers.front().memory.get(), length_at(fetched)};
    host.for_each_slice(staged.size(), _slice_bytes, [&](std::size_t begin, std::size_t end) {
      consume(fetched + begin, staged.subspan(begin, end - begin));
    });
    std::swap(_buffers.front(), _buffers.back());
  }
}

}  // namespace memprof::cuda
