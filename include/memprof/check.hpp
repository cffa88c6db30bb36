#pragma once

#include <algorithm>

#include "memprof/diff.hpp"

namespace memprof {

/// At least one limit, or a baseline, must be set.
struct check_options {
  breakdown rows{};
  std::optional<std::int64_t> max_peak_bytes{};
  std::optional<job> baseline{};
  margin max_increase{};  ///< Over the baseline's peak.
  std::optional<std::int64_t> max_reserved_bytes{};
  std::vector<category_row> max_category_bytes{};  ///< Each at any moment, not only at the peak.
  std::optional<std::int64_t> max_leak_bytes{};    ///< For each step.

  bool has_further_limits() const {
    return max_reserved_bytes || max_leak_bytes || !max_category_bytes.empty();
  }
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

enum class limit_kind : std::uint8_t { reserved, category, leak };

/// A limit on something other than the peak, for one device.
struct checked_limit : pool_origin {
  limit_kind on = limit_kind::reserved;
  std::optional<category> purpose;
  check_verdict verdict = check_verdict::inconclusive;
  std::optional<std::int64_t> bytes;  ///< What was seen, if the trace tells.
  std::int64_t limit_bytes = 0;
  std::string text;  ///< What was seen, as a sentence that the pool's name begins.
};

struct check_result {
  check_verdict verdict = check_verdict::inconclusive;
  input_report input;
  std::optional<input_report> baseline;
  std::vector<std::string> saved_baselines;  ///< The baseline's paths that hold saved results.
  /// Those that failed, then those in doubt; of each, the furthest over its limit first.
  std::vector<checked_pool> pools;
  std::vector<checked_limit> limits;  ///< In the same order.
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
/// For a comment on a pull request.
void write_markdown(std::ostream& out, check_result const& answer);
void write_junit(std::ostream& out, check_result const& answer);

}  // namespace memprof
