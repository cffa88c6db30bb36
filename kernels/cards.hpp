#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memprof::cuda {

/// A GPU as the driver's management library sees it, whatever `CUDA_VISIBLE_DEVICES` hides.
struct card {
  struct load {
    unsigned contexts = 0;  ///< Misses those of other containers; their memory still shows.
    std::uint64_t used_bytes = 0;
    bool is_exclusive = false;  ///< A context would keep every other process out.
  };

  std::string uuid;  ///< Like `GPU-01234567-89ab-cdef-0123-456789abcdef`.
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  std::optional<load> use;     ///< Nothing if the driver does not tell.
};

struct installed_cards {
  int driver_version = 0;  ///< The newest CUDA that the driver runs: 12040 for 12.4.
  std::vector<card> cards;
};

/// Asks NVML, which opens no context and leaves CUDA unstarted. No cards if there is no driver.
installed_cards find_cards();

}  // namespace memprof::cuda
