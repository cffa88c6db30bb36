#include "memprof/build_info.hpp"
#include "kernels/cuda_backend.hpp"

namespace memprof {

std::string_view version() { return MEMPROF_VERSION; }

std::vector<std::string_view> built_backends() {
  if (cuda::is_built()) return {"cpu", "cuda"};
  return {"cpu"};
}

}  // namespace memprof
