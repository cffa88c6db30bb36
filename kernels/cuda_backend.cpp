#include "kernels/cuda_backend.hpp"

#include <algorithm>

#include "kernels/cuda_stages.hpp"
#include "kernels/devices.hpp"

namespace memprof::cuda {
namespace {

/// Of the device's free memory, a chunk may take about half and held series about a third.
engine::event_limits limits_for(std::size_t free_bytes) {
  // This fills any GPU's threads many times over, and takes about 3 GB.
  constexpr std::size_t longest_chunk = std::size_t{1} << 25;
  constexpr std::size_t shortest = 1024;
  return {.chunk = std::clamp(free_bytes / 256, shortest, longest_chunk),
          .held = std::max(free_bytes / 128, shortest)};
}

class cuda_backend final : public engine::backend {
 public:
  explicit cuda_backend(int device) : _device{device} {
    open_device(device);
    _pool = make_pool(device);
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "asking for free memory");
    _limits = limits_for(free_bytes);
  }

  /// On a thread that has not chosen a device, freeing would open a context on the first.
  ~cuda_backend() override {
    if (cudaSetDevice(_device) != cudaSuccess) cudaGetLastError();
  }

  std::string_view name() const override { return "cuda"; }
  bool batches_series() const override { return true; }

  std::unique_ptr<engine::stages> make_stages(engine::host_resources const& host) const override {
    check(cudaSetDevice(_device), "selecting the device");
    if (!_channel) _channel.emplace(_pool.get());
    return std::make_unique<cuda_stages>(*_channel, host);
  }

 private:
  engine::event_limits own_limits() const override { return _limits; }

  int _device;
  owned_pool _pool;  ///< Gives its memory back with this object, while the process may go on.
  engine::event_limits _limits;
  mutable std::optional<transfer_channel> _channel;  ///< Kept: pinning takes milliseconds.
};

}  // namespace

bool is_built() { return true; }

std::unique_ptr<engine::backend> make_backend(int device) {
  return std::make_unique<cuda_backend>(device);
}

}  // namespace memprof::cuda
