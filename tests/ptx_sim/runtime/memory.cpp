// Entry points that allocate, free, copy and fill memory.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <span>

#include "ptx_sim/machine.hpp"
#include "ptx_sim/stop.hpp"

using namespace ptx_sim;

namespace {

std::size_t free_bytes(machine& sim, int device) {
  return sim.config.memory_bytes - std::min(sim.config.memory_bytes, sim.used_bytes[device]);
}

/// Null if the device is too full.
allocation* allocate_on_device(machine& sim, int device, std::size_t bytes) {
  if (bytes > free_bytes(sim, device)) return nullptr;
  sim.used_bytes[device] += bytes;
  counters& totals = sim.totals;
  ++totals.allocations;
  totals.live_device_bytes += bytes;
  totals.peak_device_bytes = std::max(totals.peak_device_bytes, totals.live_device_bytes);
  if (sim.mode == playback::play) return &sim.memory.reserve(device, bytes);
  return &sim.memory.allocate(device, bytes, sim.config.shadow_checks);
}

/// The allocation that a call to free `pointer` means. Its bytes stop counting at once, since a
/// pool can hand them to the next request in the same stream.
allocation& begin_free(machine& sim, void* pointer, bool pinned) {
  allocation* const memory = sim.memory.find(address_of(pointer));
  if (!memory || memory->pointer != pointer || memory->free_queued ||
      (memory->device == host_device) != pinned) {
    stop("free of a pointer that is not a live {} allocation", pinned ? "pinned" : "device");
  }
  memory->free_queued = true;
  if (!pinned) {
    sim.used_bytes[memory->device] -= memory->size;
    sim.totals.live_device_bytes -= memory->size;
  }
  return *memory;
}

enum class location : std::uint8_t { pageable, pinned, device };

location locate(machine& sim, void const* pointer) {
  if (device_memory::is_device_address(address_of(pointer))) return location::device;
  return sim.memory.find(address_of(pointer)) ? location::pinned : location::pageable;
}

void check_direction(cudaMemcpyKind kind, bool from_device, bool to_device) {
  if (kind == cudaMemcpyDefault) return;
  if (from_device != (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice) ||
      to_device != (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice)) {
    stop("the kind of a copy does not match its pointers, which go from {} to {}",
         from_device ? "device" : "host", to_device ? "device" : "host");
  }
}

void record_or_play(machine& sim, std::span<std::byte> target, void const* from, stream& queue) {
  if (sim.mode == playback::record) {
    sim.streams.synchronize(queue);
    sim.memory.copy(target.data(), from, target.size());
    sim.recording.emplace_back(target.begin(), target.end());
    return;
  }
  if (sim.played == sim.recording.size() || sim.recording[sim.played].size() != target.size()) {
    stop("a copy to the host differs from the one that was recorded");
  }
  std::ranges::copy(sim.recording[sim.played++], target.begin());
}

/// Waits no more than CUDA's "API synchronization behavior" promises.
cudaError_t copy(machine& sim, void* to, void const* from, std::size_t bytes, cudaMemcpyKind kind,
                 stream& queue, bool synchronous) {
  if (bytes == 0) return cudaSuccess;
  location const source = locate(sim, from);
  location const target = locate(sim, to);
  bool const from_device = source == location::device;
  bool const to_device = target == location::device;
  check_direction(kind, from_device, to_device);
  if (to_device && !from_device) sim.totals.host_to_device_bytes += bytes;
  if (from_device && !to_device) sim.totals.device_to_host_bytes += bytes;
  sim.totals.copied_or_filled_bytes += (from_device ? bytes : 0) + (to_device ? bytes : 0);

  if (sim.mode != playback::off && from_device && !to_device) {
    record_or_play(sim, {static_cast<std::byte*>(to), bytes}, from, queue);
    return cudaSuccess;
  }
  if (sim.mode == playback::play) return cudaSuccess;

  // An asynchronous copy from or to pageable memory "might" wait, and so here it does not.
  bool const blocks = synchronous ? !(from_device && to_device) : !from_device && !to_device;
  if (blocks) {
    ++sim.totals.synchronizations;
    sim.streams.synchronize(queue);
  }
  device_memory& memory = sim.memory;
  if (source == location::pageable && to_device) {
    // Even `cudaMemcpy` may return before the device has the bytes, but it has read them by then.
    auto const* const first = static_cast<std::byte const*>(from);
    auto const late_source = std::span{first, synchronous ? 0 : bytes};
    sim.streams.submit(
        queue, [&memory, to, late_source, staged = std::vector(first, first + bytes)] {
          if (!std::equal(late_source.begin(), late_source.end(), staged.begin())) {
            stop("the source of an asynchronous copy was changed or freed before a wait");
          }
          memory.copy(to, staged.data(), staged.size());
        });
  } else if (blocks) {
    memory.copy(to, from, bytes);
  } else {
    sim.streams.submit(queue, [&memory, to, from, bytes] { memory.copy(to, from, bytes); });
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return fallible_call([&](machine& sim) {
    *free = free_bytes(sim, sim.device_with_context());
    *total = sim.config.memory_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  *pointer = nullptr;
  auto const body = [&](machine& sim) {
    if (bytes == 0) return cudaSuccess;
    allocation const* const memory = allocate_on_device(sim, sim.device_with_context(), bytes);
    if (!memory) return cudaErrorMemoryAllocation;
    *pointer = memory->pointer;
    return cudaSuccess;
  };
  return fallible_call(body, cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* pointer) {
  return runtime_call([&](machine& sim) {
    if (!pointer) return cudaSuccess;
    allocation const& memory = begin_free(sim, pointer, false);
    sim.streams.synchronize_device(memory.device);
    sim.memory.release(memory);
    return cudaSuccess;
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t handle) {
  *pointer = nullptr;
  auto const body = [&](machine& sim) {
    stream& queue = sim.find_stream(handle);
    if (!sim.pools.contains(pool)) stop("use of a destroyed or unknown pool");
    if (*sim.pools[pool] != queue.device()) stop("use of a pool on a stream of another device");
    if (bytes == 0) return cudaSuccess;
    allocation* const memory = allocate_on_device(sim, queue.device(), bytes);
    if (!memory) return cudaErrorMemoryAllocation;
    memory->usable = false;
    sim.streams.submit(queue, [memory] { memory->usable = true; });
    *pointer = memory->pointer;
    return cudaSuccess;
  };
  return fallible_call(body, cudaErrorMemoryAllocation);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return runtime_call([&](machine& sim) {
    if (!pointer) return cudaSuccess;
    allocation const* const memory = &begin_free(sim, pointer, false);
    sim.streams.submit(sim.find_stream(handle), [&sim, memory] {
      if (!memory->usable) stop("free of memory before its stream has allocated it");
      sim.memory.release(*memory);
    });
    return cudaSuccess;
  });
}

// There is no way to reach a device's default pool, which a framework in the process may be using.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, cudaMemPoolProps const* properties) {
  return fallible_call([&](machine& sim) {
    auto const [type, device] = properties->location;
    if (properties->allocType != cudaMemAllocationTypePinned || type != cudaMemLocationTypeDevice ||
        !sim.has_device(device)) {
      return cudaErrorInvalidValue;
    }
    auto owner = std::make_unique<int>(device);
    *pool = reinterpret_cast<cudaMemPool_t>(owner.get());
    sim.pools[*pool] = std::move(owner);
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return runtime_call([&](machine& sim) {
    if (sim.pools.erase(pool) == 0) stop("cudaMemPoolDestroy of a destroyed or unknown pool");
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute,
                                    void* /*value*/) {
  return fallible_call([&](machine& sim) {
    // Nothing is pooled here, so how much a pool may keep makes no difference.
    if (attribute != cudaMemPoolAttrReleaseThreshold) {
      stop("unsupported memory pool attribute {}", static_cast<int>(attribute));
    }
    return sim.pools.contains(pool) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  *pointer = nullptr;
  auto const body = [&](machine& sim) {
    sim.device_with_context();
    // The host's own writes cannot be seen, so pinned memory has no shadow.
    if (bytes != 0) *pointer = sim.memory.allocate(host_device, bytes, false).pointer;
    return cudaSuccess;
  };
  return fallible_call(body, cudaErrorMemoryAllocation);
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void* pointer) {
  return runtime_call([&](machine& sim) {
    if (!pointer) return cudaSuccess;
    allocation const& memory = begin_free(sim, pointer, true);
    sim.streams.synchronize_all();
    sim.memory.release(memory);
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy(void* to, void const* from, std::size_t bytes, cudaMemcpyKind kind) {
  return fallible_call([&](machine& sim) {
    return copy(sim, to, from, bytes, kind, sim.find_stream(nullptr), true);
  });
}

cudaError_t cudaMemcpyAsync(void* to, void const* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t handle) {
  return fallible_call([&](machine& sim) {
    return copy(sim, to, from, bytes, kind, sim.find_stream(handle), false);
  });
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t bytes, cudaStream_t handle) {
  return fallible_call([&](machine& sim) {
    sim.totals.copied_or_filled_bytes += bytes;
    if (bytes == 0 || sim.mode == playback::play) return cudaSuccess;
    sim.streams.submit(sim.find_stream(handle),
                       [&sim, pointer, value, bytes] { sim.memory.fill(pointer, value, bytes); });
    return cudaSuccess;
  });
}

cudaError_t cudaMemset(void* pointer, int value, std::size_t bytes) {
  return cudaMemsetAsync(pointer, value, bytes, nullptr);
}
