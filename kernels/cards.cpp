#include "kernels/cards.hpp"

#include <dlfcn.h>

#include <array>

#include "kernels/nvml.hpp"

namespace memprof::cuda {
namespace {

/// Fails like any call if there is no library, or if the driver is too old to have the function.
template <typename Function>
int call(char const* name, auto... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  auto* const function = reinterpret_cast<Function*>(library ? dlsym(library, name) : nullptr);
  return function ? function(arguments...) : -1;
}

#define MEMPROF_NVML(function, ...) call<decltype(function)>(#function, __VA_ARGS__)

std::optional<card::load> load_of(nvml_device* device) {
  unsigned contexts = 0;
  int mode = 0;
  nvml_memory memory;
  auto const listed =
      MEMPROF_NVML(nvmlDeviceGetComputeRunningProcesses_v3, device, &contexts, nullptr);
  if ((listed != 0 && listed != nvml_insufficient_size) ||
      MEMPROF_NVML(nvmlDeviceGetComputeMode, device, &mode) != 0 ||
      MEMPROF_NVML(nvmlDeviceGetMemoryInfo_v2, device, &memory) != 0) {
    return std::nullopt;
  }
  return {{contexts, memory.used, mode != nvml_shared_compute_mode}};
}

std::optional<card> describe(unsigned index) {
  constexpr unsigned longest_text = 96;
  nvml_device* device = nullptr;
  std::array<char, longest_text> uuid{};
  std::array<char, longest_text> name{};
  int major = 0;
  int minor = 0;
  if (MEMPROF_NVML(nvmlDeviceGetHandleByIndex_v2, index, &device) != 0 ||
      MEMPROF_NVML(nvmlDeviceGetUUID, device, uuid.data(), longest_text) != 0 ||
      MEMPROF_NVML(nvmlDeviceGetName, device, name.data(), longest_text) != 0 ||
      MEMPROF_NVML(nvmlDeviceGetCudaComputeCapability, device, &major, &minor) != 0) {
    return std::nullopt;
  }
  return card{uuid.data(), name.data(), 10 * major + minor, load_of(device)};
}

}  // namespace

installed_cards find_cards() {
  installed_cards found;
  if (call<decltype(nvmlInit_v2)>("nvmlInit_v2") != 0) return found;
  unsigned count = 0;
  if (MEMPROF_NVML(nvmlSystemGetCudaDriverVersion_v2, &found.driver_version) == 0 &&
      MEMPROF_NVML(nvmlDeviceGetCount_v2, &count) == 0) {
    for (unsigned index = 0; index < count; ++index) {
      if (auto described = describe(index)) found.cards.push_back(std::move(*described));
    }
  }
  call<decltype(nvmlShutdown)>("nvmlShutdown");
  return found;
}

}  // namespace memprof::cuda
