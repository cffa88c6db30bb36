#pragma once

#include <vector>

#include "memprof/oom.hpp"

// The failures of a whole job.

namespace memprof::analysis {

struct located_failure {
  trace_info const* trace = nullptr;
  pool_ooms const* pool = nullptr;
  failed_allocation const* failure = nullptr;
};

/// Failures at one site, with one verdict.
struct failure_group {
  located_failure earliest;
  std::int64_t failures = 0;
  std::optional<std::int64_t> least_requested_bytes{};
  std::optional<std::int64_t> most_requested_bytes{};
  std::vector<std::int64_t> ranks{};  ///< Sorted.
};

/// A rank's later dumps repeat the history of its earlier ones. This keeps the first of each.
void drop_repeated_failures(result<pool_ooms>& answer);

/// Earliest first. Those of traces without a clock come last.
std::vector<located_failure> all_failures(result<pool_ooms> const& answer);

/// In the order of their first members.
std::vector<failure_group> group_failures(std::span<located_failure const> failures);

}  // namespace memprof::analysis
