#pragma once

#include "questions/whatif/call_log.hpp"

namespace memprof::questions::whatif {

struct conditions {
  settings chosen{};
  allocator_version version{};
  bool repacks = false;  ///< Older blocks are allocated afresh, even if their places are known.
  /// With one, the requests that failed in the recorded run are tried too.
  std::optional<std::int64_t> limit{};
  bool repeats_forced_releases = false;  ///< Runs short wherever the recorded allocator did.
  bool stops_at_wrong_address = false;
};

struct simulation {
  struct shortage {
    std::optional<std::int64_t> time;  ///< None at the start.
    std::int64_t requested = 0;
    std::int64_t allocated = 0;
    std::int64_t reserved = 0;
  };

  std::int64_t peak_reserved = 0;
  std::int64_t peak_allocated = 0;
  std::int64_t addresses_reproduced = 0;
  std::int64_t retries = 0;
  std::optional<shortage> first_failure;
};

/// Stops at a failure, unless the recorded run failed there too and went on.
simulation simulate(call_log const& recorded, conditions const& given, model::column_store& store);

struct recorded_setting {
  settings chosen;
  allocator_version version;
  setting_source source = setting_source::assumed;
  simulation simulated;  ///< The run as it was recorded, as nearly as the model can repeat it.
};

/// The version and the setting that best explain the recorded addresses: the setting that the file
/// states, a common one, or one of `suggested`.
recorded_setting infer_setting(call_log const& recorded, std::span<settings const> suggested,
                               model::column_store& store);

}  // namespace memprof::questions::whatif
