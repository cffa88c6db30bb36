#pragma once

#include <algorithm>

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
  passed,        ///< Every peak was seen to be within its limit.
  failed,        ///< A peak was seen to be over it, or a failed allocation ended the run.
  inconclusive,  ///< Neither: the input has a gap or a doubt, or nothing to check.
};

/// One device of one rank, in the dump where it peaks.
struct checked_pool : pool_origin {
  check_verdict verdict = check_verdict::inconclusive;
  std::int64_t peak_bytes = 0;
  std::int64_t limit_bytes = 0;  ///< The lower one, if there are two.
  bool ended_by_oom = false;
  std::optional<std::int64_t> baseline_bytes;
  std::string baseline_path;  ///< Of the trace that peaks at `baseline_bytes`.
  /// If it rose too far over the baseline: the sites that changed, the largest rise first.
  std::vector<site_change> changes;
  std::vector<site_row> at_peak;  ///< If it is over `max_peak_bytes`, or ran out.

  bool passed() const { return verdict == check_verdict::passed; }
};

struct check_result {
  check_verdict verdict = check_verdict::inconclusive;
  input_report input;
  std::optional<input_report> baseline;
  std::vector<std::string> saved_baselines;  ///< The baseline's paths that hold saved results.
  /// Those that failed, then those in doubt; of each, the furthest over its limit first.
  std::vector<checked_pool> pools;
  std::vector<caveat> caveats;

  std::ptrdiff_t failed_pools() const {
    return std::ranges::count(pools, check_verdict::failed, &checked_pool::verdict);
  }
};

/// Holds the peak of allocated bytes to a limit: that of each pool in `input.pools`, else of each
/// on a device, else of each. Every dump of a rank counts.
check_result check(job const& input, check_options const& options);

conclusions conclude(check_result const& answer);
void write(std::ostream& out, check_result const& answer, output_format format);

}  // namespace memprof
