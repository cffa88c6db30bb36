#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/backend.hpp"

namespace memprof::cuda {

struct device_description {
  int index = 0;
  std::string name;
  std::string uuid;
  int major = 0;
  int minor = 0;
  std::size_t memory_bytes = 0;
  std::string why_unusable;  ///< Empty if this build runs on it.
};

/// False in a build made without nvcc.
bool is_built();

/// Never empty. It starts the driver, but opens no context.
/// @throws backend_error saying why there is no device
std::vector<device_description> list_devices();

/// An `eligible` device that this build runs on and that nobody else uses; nothing on a machine
/// without a GPU. It opens no context, and starts the driver only if some card is idle.
/// @throws backend_error saying why none of the machine's GPUs will do
std::optional<int> find_idle_device(std::function<bool(int)> const& eligible);

/// Opens a context on the device, which takes a while, and which stays until the process ends.
/// The back end runs one replay at a time, and changes the current device of the thread that asks.
/// @throws backend_error
std::unique_ptr<engine::backend> make_backend(int device = 0);

}  // namespace memprof::cuda
