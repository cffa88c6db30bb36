#pragma once

#include <cstdint>
#include <string>

// How far an answer can be trusted. See docs/problems.md.

namespace memprof {

/// What a trace's problems make of its peaks.
enum class doubt : std::uint8_t {
  none,
  lower_bound,  ///< The real peak may be higher.
  upper_bound,
  either_way,
};

/// Where and why a file stops being readable.
struct early_end {
  std::int64_t byte = 0;  ///< In its contents, once they are decompressed.
  std::string cause;
};

}  // namespace memprof
