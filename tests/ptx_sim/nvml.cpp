#include "ptx_sim/nvml.hpp"

#include <array>
#include <cstdio>

#include "kernels/nvml.hpp"

struct nvml_device {};

namespace {

constexpr int invalid_argument = 2;
constexpr int driver_not_loaded = 9;
constexpr int version_mismatch = 25;

ptx_sim::nvml_view (*view)() = nullptr;
std::array<nvml_device, 32> handles;

std::size_t index_of(nvml_device const* device) {
  return static_cast<std::size_t>(device - handles.data());
}

}  // namespace

void ptx_sim::pretend_nvml(nvml_view (*source)()) { view = source; }

int nvmlInit_v2() { return view().cards.empty() ? driver_not_loaded : 0; }

int nvmlShutdown() { return 0; }

int nvmlSystemGetCudaDriverVersion_v2(int* version) {
  *version = view().driver_version;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(view().cards.size());
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device** device) {
  auto const count = view().cards.size();
  if (index >= count) return invalid_argument;
  *device = &handles.at(count - 1 - index);
  return 0;
}

int nvmlDeviceGetUUID(nvml_device* device, char* text, unsigned room) {
  std::snprintf(text, room, "GPU-%02zx000000-0000-0000-0000-000000000000", 0xA0 + index_of(device));
  return 0;
}

int nvmlDeviceGetName(nvml_device* /*device*/, char* text, unsigned room) {
  text[ptx_sim::device_name.copy(text, room - 1)] = '\0';
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(nvml_device* /*device*/, int* major, int* minor) {
  *major = view().compute_capability / 10;
  *minor = view().compute_capability % 10;
  return 0;
}

int nvmlDeviceGetComputeMode(nvml_device* /*device*/, int* mode) {
  *mode = nvml_shared_compute_mode;
  return 0;
}

int nvmlDeviceGetMemoryInfo_v2(nvml_device* device, nvml_memory* memory) {
  if (memory->version != 0x02000028) return version_mismatch;
  memory->used = view().cards.at(index_of(device)).used_bytes;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(nvml_device* device, unsigned* count,
                                            void* /*processes*/) {
  *count = view().cards.at(index_of(device)).contexts;
  return *count > 0 ? nvml_insufficient_size : 0;
}
