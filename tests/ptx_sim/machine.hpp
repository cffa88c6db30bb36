#pragma once

#include <cuda_runtime_api.h>

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "ptx_sim/control.hpp"
#include "ptx_sim/device_memory.hpp"
#include "ptx_sim/executor.hpp"
#include "ptx_sim/fat_binary.hpp"
#include "ptx_sim/streams.hpp"

namespace ptx_sim {

/// What CUDA keeps for each host thread.
struct thread_state {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
};

thread_state& this_thread();

struct registered_kernel {
  fat_binary* binary;
  std::string_view name;
};

/// Few and small, because CUB sizes some grids by these and each block costs time.
inline constexpr int multiprocessors = 2;
inline constexpr int blocks_per_multiprocessor = 2;
inline constexpr int max_shared_bytes = 48 * 1024;
/// What NVML shows for each context. It does not count against a device's cap.
inline constexpr std::size_t context_bytes = 500 << 20;

/// Everything behind the entry points. `mutex` guards the rest.
struct machine {
  /// The only one. It is never destroyed, because static destructors may still call CUDA.
  static machine& instance();

  bool has_device(int device) const { return device >= 0 && device < config.devices; }
  int driver_version() const {
    return config.driver_version > 0 ? config.driver_version : CUDART_VERSION;
  }

  /// The calling thread's device, for a call that needs a context on it.
  int device_with_context() {
    auto const device = this_thread().device;
    totals.contexts |= 1U << device;
    open_contexts |= 1U << device;
    return device;
  }
  stream& find_stream(cudaStream_t handle) { return streams.find(handle, device_with_context()); }

  /// Counts one fallible call, and says whether it is the one that `fail_call` chose.
  bool take_failure() {
    if (calls_until_failure < 0) return false;
    return calls_until_failure-- == 0;
  }

  std::mutex mutex;
  std::condition_variable_any reconfigured;
  settings config;
  counters totals;
  std::int64_t calls_until_failure = -1;
  std::map<int, std::size_t> used_bytes;  ///< By device.
  unsigned open_contexts = 0;  ///< A bit for each device. They stay until the process ends.
  std::map<cudaMemPool_t, std::unique_ptr<int>> pools;  ///< Each handle is its device's address.
  playback mode = playback::off;
  std::vector<std::vector<std::byte>> recording;
  std::size_t played = 0;
  device_memory memory;
  executor processor{memory, totals, config};
  stream_table streams;
  std::list<fat_binary> binaries;
  std::unordered_map<void const*, registered_kernel> kernels;  ///< By the host's stub.

 private:
  machine();
};

/// Runs the body of an entry point under the lock, and keeps an error as the thread's last.
template <typename Body>
cudaError_t runtime_call(Body const& body) {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  cudaError_t status = cudaErrorInsufficientDriver;
  if (sim.driver_version() / 1000 >= CUDART_VERSION / 1000) {
    status = sim.config.devices > 0 ? body(sim) : cudaErrorNoDevice;
  }
  ++sim.totals.driver_calls;
  if (status != cudaSuccess) this_thread().last_error = status;
  return status;
}

/// The same for an entry point that `fail_call` can make return `injected`.
template <typename Body>
cudaError_t fallible_call(Body const& body, cudaError_t injected = cudaErrorUnknown) {
  return runtime_call([&](machine& sim) { return sim.take_failure() ? injected : body(sim); });
}

}  // namespace ptx_sim
