#pragma once

// The part of NVML's binary interface that is used here. The library comes with the driver, and
// not every CUDA Toolkit has its header. Each function returns 0 on success.

// NOLINTBEGIN(readability-identifier-naming): the names are the library's symbols
extern "C" {

struct nvml_device;

struct nvml_memory {
  unsigned version = sizeof(nvml_memory) | 2U << 24U;
  unsigned long long total = 0;
  unsigned long long reserved = 0;  ///< By the driver itself.
  unsigned long long free = 0;
  unsigned long long used = 0;
};

inline constexpr int nvml_insufficient_size = 7;
inline constexpr int nvml_shared_compute_mode = 0;

int nvmlInit_v2();
int nvmlShutdown();
int nvmlSystemGetCudaDriverVersion_v2(int* version);
int nvmlDeviceGetCount_v2(unsigned* count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device** device);
int nvmlDeviceGetUUID(nvml_device* device, char* text, unsigned room);
int nvmlDeviceGetName(nvml_device* device, char* text, unsigned room);
int nvmlDeviceGetCudaComputeCapability(nvml_device* device, int* major, int* minor);
int nvmlDeviceGetComputeMode(nvml_device* device, int* mode);
int nvmlDeviceGetMemoryInfo_v2(nvml_device* device, nvml_memory* memory);
/// With a count of 0, it gives their number, and `nvml_insufficient_size` if there are any.
int nvmlDeviceGetComputeRunningProcesses_v3(nvml_device* device, unsigned* count, void* processes);
}
// NOLINTEND(readability-identifier-naming)
