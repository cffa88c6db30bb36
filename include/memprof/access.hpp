#pragma once

#include <cstdint>

namespace memprof {

/// Who may read a private file. What is made from the file is open to nobody else.
struct access_limit {
  std::uint32_t mode = 0;   ///< The permissions that such an output may have, at most.
  std::uint32_t group = 0;  ///< The one group that may get its part of `mode`.

  bool operator==(access_limit const&) const = default;
};

}  // namespace memprof
