#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// Joins the interpreter to its stand-in for NVML, which has to be a shared library of its own.

namespace ptx_sim {

inline constexpr std::string_view device_name = "PTX interpreter (not a GPU)";

struct nvml_view {
  struct card {
    unsigned contexts = 0;
    std::uint64_t used_bytes = 0;
  };

  int driver_version = 0;
  int compute_capability = 0;
  std::vector<card> cards;  ///< By CUDA's index. NVML lists them in another order.
};

/// From now on, NVML answers from what `source` returns.
void pretend_nvml(nvml_view (*source)());

}  // namespace ptx_sim
