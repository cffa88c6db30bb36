#pragma once

#include "memprof/oom.hpp"
#include "questions/common.hpp"

namespace memprof::questions {

/// What `explain_failures` needs of a replay of `pool`.
engine::query failure_query(model::pool const& pool, engine::time_range window);

/// `format_records_failures` if a failed allocation would show in a file like this one.
pool_ooms explain_failures(selected_trace const& selected, replayed_pool const& replayed,
                           std::size_t top, bool format_records_failures);

/// Innermost first.
std::vector<stack_frame> frames_of(site_namer const& namer, model::site_id site);

/// What was neither free nor reserved by the allocator.
std::optional<std::int64_t> outside_of(memory_state const& state,
                                       std::optional<std::int64_t> capacity);

// The failures of a whole job.

struct located_failure {
  trace_result<pool_ooms> const* trace = &blank<trace_result<pool_ooms>>;
  pool_ooms const* pool = &blank<pool_ooms>;
  failed_allocation const* failure = &blank<failed_allocation>;

  pool_origin origin() const { return origin_of(*trace, *pool); }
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

/// The earliest that ended a run, else the earliest. A failure that was caught may be harmless.
/// A log does not say which ended a run, so there it is one after which its rank had no other.
located_failure leading_failure(std::span<located_failure const> failures);

/// In the order of their first members.
std::vector<failure_group> group_failures(std::span<located_failure const> failures);

std::vector<located<pool_ooms>> pools_without_failure(result<pool_ooms> const& answer);

/// The same; those on a GPU first, then by their live bytes.
std::vector<located<pool_ooms>> fullest_first(result<pool_ooms> const& answer);

/// What other ranks of the same host hold on the device of a failure.
struct foreign_memory {
  std::int64_t bytes = 0;
  std::vector<std::int64_t> ranks{};
  std::string site{};  ///< The one that holds most.
};

/// Empty unless it is enough to matter.
std::optional<foreign_memory> held_by_other_ranks(result<pool_ooms> const& answer,
                                                  located_failure found);

/// What to do about a failure.
std::vector<finding> advise(located_failure found, std::optional<foreign_memory> const& foreign);

finding hold_less(failed_allocation const& failure);

/// What would have been left after the request, had no byte been wasted; if that is very little.
std::optional<std::int64_t> narrow_margin(failed_allocation const& failure);

/// Reads the trace of the leading failure again, to predict what would make it fit.
void add_remedies(result<pool_ooms>& answer, job input);

/// For reading that again, whole and without a word to the user.
job one_pool_of(job input, std::string const& path, std::string const& pool);

}  // namespace memprof::questions
