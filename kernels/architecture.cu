// Only nvcc knows what it compiles for.

#include <algorithm>

#include "kernels/devices.hpp"

namespace memprof::cuda {

int oldest_architecture() {
#ifdef __CUDA_ARCH_LIST__
  return std::min({__CUDA_ARCH_LIST__}) / 10;
#else
  return 0;  // The linter's compiler lacks the list.
#endif
}

}  // namespace memprof::cuda
