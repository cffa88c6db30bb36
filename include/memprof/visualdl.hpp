#pragma once

#include <cstdint>
#include <string>

namespace memprof {

/// The controls of VisualDL's memory page.
struct visualdl_options {
  enum class unit : std::uint8_t { ns, us, ms, s };
  unit time_unit = unit::ms;
  /// Bounds for the table of events. VisualDL compares them with sizes rounded to 0.01 KiB.
  std::int64_t min_bytes = 0;
  std::int64_t max_bytes = INT64_MAX;
  std::string name{};  ///< Text that a row of either table must contain in a name.
};

}  // namespace memprof
