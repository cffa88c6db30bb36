#include "kernels/uploader.hpp"

#include <algorithm>
#include <cstring>

namespace memprof::cuda {
namespace {
constexpr std::size_t lane_bytes = std::size_t{2} << 20;
}

uploader::uploader(cudaStream_t stream) : _stream{stream} {
  for (auto& each : _lanes) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, lane_bytes), "allocating pinned memory");
    each.memory.reset(static_cast<std::byte*>(memory));
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    each.sent.reset(event);
  }
}

uploader::~uploader() {
  // After an error, a copy may still be reading a lane.
  if (cudaStreamSynchronize(_stream) != cudaSuccess) cudaGetLastError();
}

void uploader::send_bytes(std::byte* target, std::span<std::byte const> source) {
  while (!source.empty()) {
    if (_filled == lane_bytes || target != _target + _filled) flush();
    if (_filled == 0) {
      check(cudaEventSynchronize(_lanes[0].sent.get()), "waiting for a transfer");
      _target = target;
    }
    auto const taken = std::min(source.size(), lane_bytes - _filled);
    std::memcpy(_lanes[0].memory.get() + _filled, source.data(), taken);
    _filled += taken;
    target += taken;
    source = source.subspan(taken);
  }
}

void uploader::flush() {
  if (_filled == 0) return;
  check(cudaMemcpyAsync(_target, _lanes[0].memory.get(), _filled, cudaMemcpyHostToDevice, _stream),
        "copying to the device");
  check(cudaEventRecord(_lanes[0].sent.get(), _stream), "recording an event");
  std::swap(_lanes[0], _lanes[1]);
  _filled = 0;
}

}  // namespace memprof::cuda
