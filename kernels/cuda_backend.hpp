#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "engine/backend.hpp"

namespace memprof::cuda {

struct device_description {
  int index = 0;
  std::string name;
  int major = 0;
  int minor = 0;
  std::size_t memory_bytes = 0;
};

/// False in a build made without nvcc.
bool is_built();

/// Never empty.
/// @throws backend_error saying why there is no device
std::vector<device_description> list_devices();

/// Starts a context on the device, which takes a while on real hardware.
/// @throws backend_error
std::unique_ptr<engine::backend> make_backend(int device = 0);

}  // namespace memprof::cuda
