// Takes the place of this whole folder when there is no nvcc.

#include "kernels/cuda_backend.hpp"
#include "memprof/errors.hpp"

namespace memprof::cuda {
namespace {
constexpr auto reason = "this build is CPU-only: nvcc was not found when it was made";
}

bool is_built() { return false; }

std::vector<device_description> list_devices() { throw backend_error{reason}; }

std::optional<int> find_idle_device(std::function<bool(int)> const& /*eligible*/) {
  return std::nullopt;
}

std::unique_ptr<engine::backend> make_backend(int /*device*/) { throw backend_error{reason}; }

}  // namespace memprof::cuda
