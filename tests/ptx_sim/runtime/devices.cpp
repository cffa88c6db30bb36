// Entry points that choose and describe devices, and those that report errors.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "ptx_sim/machine.hpp"
#include "ptx_sim/nvml.hpp"
#include "ptx_sim/stop.hpp"

using namespace ptx_sim;

namespace {

struct error_text {
  char const* name;
  char const* description;
};

error_text describe(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return {"cudaSuccess", "no error"};
    case cudaErrorInvalidValue: return {"cudaErrorInvalidValue", "invalid argument"};
    case cudaErrorMemoryAllocation: return {"cudaErrorMemoryAllocation", "out of memory"};
    case cudaErrorNoDevice: return {"cudaErrorNoDevice", "no CUDA-capable device is detected"};
    case cudaErrorInvalidDevice: return {"cudaErrorInvalidDevice", "invalid device ordinal"};
    case cudaErrorInvalidResourceHandle:
      return {"cudaErrorInvalidResourceHandle", "invalid resource handle"};
    case cudaErrorNotReady: return {"cudaErrorNotReady", "device not ready"};
    case cudaErrorUnknown: return {"cudaErrorUnknown", "unknown error"};
    default: return {"unrecognized error code", "unrecognized error code"};
  }
}

int attribute_value(machine const& sim, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return sim.config.compute_capability / 10;
    case cudaDevAttrComputeCapabilityMinor: return sim.config.compute_capability % 10;
    case cudaDevAttrMultiProcessorCount: return multiprocessors;
    case cudaDevAttrWarpSize: return warp_size;
    case cudaDevAttrMaxThreadsPerBlock: return max_block_threads;
    case cudaDevAttrMaxGridDimX: return std::numeric_limits<int>::max();
    case cudaDevAttrMaxSharedMemoryPerBlock: return max_shared_bytes;
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrMemoryPoolsSupported: return 1;
    default: stop("unsupported device attribute {}", static_cast<int>(attribute));
  }
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 0;
  return runtime_call([&](machine& sim) {
    *count = sim.config.devices;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call([&](machine& /*sim*/) {
    *device = this_thread().device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return fallible_call([&](machine& sim) {
    if (!sim.has_device(device)) return cudaErrorInvalidDevice;
    sim.reconfigured.wait(sim.mutex, [&] { return !sim.config.start_ups_hang; });
    this_thread().device = device;
    sim.device_with_context();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return runtime_call([&](machine& sim) {
    if (!sim.has_device(device)) return cudaErrorInvalidDevice;
    *value = attribute_value(sim, attribute);
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return fallible_call([&](machine& sim) {
    if (!sim.has_device(device)) return cudaErrorInvalidDevice;
    *properties = {};
    std::ranges::copy(device_name, properties->name);
    properties->uuid.bytes[0] = static_cast<char>(0xA0 + device);
    properties->totalGlobalMem = sim.config.memory_bytes;
    properties->sharedMemPerBlock = max_shared_bytes;
    properties->major = attribute_value(sim, cudaDevAttrComputeCapabilityMajor);
    properties->minor = attribute_value(sim, cudaDevAttrComputeCapabilityMinor);
    properties->multiProcessorCount = multiprocessors;
    properties->warpSize = warp_size;
    properties->maxThreadsPerBlock = max_block_threads;
    properties->maxGridSize[0] = attribute_value(sim, cudaDevAttrMaxGridDimX);
    properties->unifiedAddressing = 1;
    properties->memoryPoolsSupported = 1;
    return cudaSuccess;
  });
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }

cudaError_t cudaGetLastError() { return std::exchange(this_thread().last_error, cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return this_thread().last_error; }

char const* cudaGetErrorName(cudaError_t error) { return describe(error).name; }

char const* cudaGetErrorString(cudaError_t error) { return describe(error).description; }
