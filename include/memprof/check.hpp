#pragma once

#include "memprof/diff.hpp"

namespace memprof {

/// At least one of `max_peak_bytes` and `baseline` must be set.
struct check_options {
  breakdown rows{};
  std::optional<std::int64_t> max_peak_bytes{};
  std::optional<job> baseline{};
  margin max_increase{};  ///< Over the baseline's peak.
};

enum class check_verdict : std::uint8_t {
  passed,
  failed,        ///< A peak is over its limit.
  inconclusive,  ///< None is, but the input has a gap, or nothing to check.
};

struct checked_pool : pool_origin {
  std::int64_t peak_bytes = 0;
  std::int64_t limit_bytes = 0;  ///< The lower one, if there are two.
  std::optional<std::int64_t> baseline_bytes;
  /// If it rose too far over the baseline: the sites that changed, the largest rise first.
  std::vector<site_change> changes;
  std::vector<site_row> at_peak;  ///< If it is over `max_peak_bytes`.

  bool passed() const { return peak_bytes <= limit_bytes; }
};

struct check_result {
  check_verdict verdict = check_verdict::inconclusive;
  input_report input;
  std::optional<input_report> baseline;
  std::vector<checked_pool> pools;  ///< The furthest over its limit, or the nearest to it, first.
  std::vector<caveat> caveats;
};

/// Holds the peak of allocated bytes to a limit: that of each pool in `input.pools`, else of each
/// on a GPU, else of each. Of a rank's dumps, the highest counts.
check_result check(job const& input, check_options const& options);

void write(std::ostream& out, check_result const& answer, output_format format);

}  // namespace memprof
