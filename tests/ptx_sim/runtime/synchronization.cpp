// Entry points for streams and events.

#include <cuda_runtime_api.h>

#include "ptx_sim/machine.hpp"

using namespace ptx_sim;

namespace {

/// A wait reports the failure of work that has ended, so nothing stays queued behind an error.
cudaError_t waiting_call(auto const& wait) {
  return runtime_call([&](machine& sim) {
    ++sim.totals.synchronizations;
    wait(sim);
    return sim.take_failure() ? cudaErrorUnknown : cudaSuccess;
  });
}

}  // namespace

cudaError_t cudaDeviceSynchronize() {
  return waiting_call(
      [](machine& sim) { sim.streams.synchronize_device(sim.device_with_context()); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return fallible_call([&](machine& sim) {
    *handle =
        sim.streams.create_stream(sim.device_with_context(), (flags & cudaStreamNonBlocking) == 0);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* handle) {
  return cudaStreamCreateWithFlags(handle, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return runtime_call([&](machine& sim) {
    sim.streams.destroy_stream(handle);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return waiting_call([&](machine& sim) { sim.streams.synchronize(sim.find_stream(handle)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t awaited, unsigned /*flags*/) {
  return fallible_call([&](machine& sim) {
    sim.streams.submit(sim.find_stream(handle),
                       [place = sim.streams.find(awaited).recorded_at] { place.reach(); });
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return fallible_call([&](machine& sim) {
    *handle =
        sim.streams.create_event(sim.device_with_context(), (flags & cudaEventDisableTiming) == 0);
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) {
  return cudaEventCreateWithFlags(handle, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return runtime_call([&](machine& sim) {
    sim.streams.destroy_event(handle);
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream_handle) {
  return fallible_call([&](machine& sim) {
    event& marker = sim.streams.find(handle);
    stream& queue = sim.find_stream(stream_handle);
    if (marker.device != queue.device()) return cudaErrorInvalidResourceHandle;
    marker.time = std::make_shared<event::clock::time_point>();
    sim.streams.submit(queue, [time = marker.time] { *time = event::clock::now(); });
    marker.recorded_at = queue.end();
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return waiting_call([&](machine& sim) { sim.streams.find(handle).recorded_at.reach(); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return fallible_call([&](machine& sim) {
    event const& first = sim.streams.find(start);
    event const& last = sim.streams.find(end);
    for (event const* const marker : {&first, &last}) {
      if (!marker->timed || !marker->time) return cudaErrorInvalidResourceHandle;
      if (*marker->time == event::clock::time_point{}) return cudaErrorNotReady;
    }
    *milliseconds = std::chrono::duration<float, std::milli>{*last.time - *first.time}.count();
    return cudaSuccess;
  });
}
