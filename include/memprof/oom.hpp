#pragma once

#include <iosfwd>
#include <ostream>

#include "memprof/predict.hpp"

// docs/oom.md describes each field; what is unknown is `nullopt`.

namespace memprof {

/// The first kind of unusable memory that, with the earlier kinds and what the device had free,
/// would have covered a request. With `capped`, the device had ample room.
enum class oom_verdict : std::uint8_t {
  fragmented,
  awaiting_free,
  private_pool,
  full,
  capped,
  unknown,
  other_process,  ///< Only a log tells what other processes held.
};

/// Why idle memory that was large enough did not serve a request.
enum class closed_hole : std::uint8_t {
  none,
  freed_too_late,  ///< It still awaited another stream when the request was made.
  during_capture,  ///< The cache cannot be released while a graph is captured.
  kept_whole,      ///< By `max_split_size_mb`.
  other_stream,
};

/// A device's memory at one moment.
struct memory_state {
  std::optional<std::int64_t> time_ns;
  std::optional<std::int64_t> step;
  std::int64_t live_bytes = 0;
  std::optional<std::int64_t> awaiting_free_bytes;  ///< Part of the live bytes.
  std::optional<std::int64_t> padding_bytes;  ///< Also part of them, unless sizes are requested.
  /// Idle in the default pools; or all idle bytes, if those of private pools are unknown.
  std::optional<std::int64_t> fragmented_bytes;
  std::optional<std::int64_t> largest_hole_bytes;
  std::optional<std::int64_t> private_pool_bytes;  ///< Idle there.
  std::optional<std::int64_t> reserved_bytes;
  std::optional<std::int64_t> device_free_bytes;
  std::optional<std::int64_t> outside_bytes;  ///< Neither free nor reserved by this allocator.
  /// What holds the live bytes. Of many failures, only a pool's first few and its last have this.
  std::optional<std::vector<site_row>> sites;
  std::optional<purpose_split> purpose{};  ///< Known only where `sites` is.
  bool knows_live_bytes = true;            ///< A log may not state them; they are then 0.
};

struct stack_frame {
  std::string function;
  std::string file;
  std::int64_t line = 0;
  bool is_internal = false;  ///< C++, or the framework's own code.
};

/// Blocks that keep PyTorch from giving back segments that are mostly idle.
struct pinning_site {
  std::string site;
  std::int64_t bytes = 0;
  std::int64_t blocks = 0;
  std::int64_t idle_bytes = 0;  ///< Of the segments in which its block is the largest.
};

struct failed_allocation : memory_state {
  std::optional<std::int64_t> requested_bytes;
  oom_verdict verdict = oom_verdict::unknown;
  std::int64_t allocs_after = 0;  ///< Allocations that succeeded later in the trace.
  bool ended_run = false;
  closed_hole hole = closed_hole::none;  ///< Known only where `sites` is.
  std::string site;
  std::shared_ptr<std::vector<stack_frame> const> stack;  ///< Innermost first.
  std::vector<pinning_site> pinned_by{};  ///< The few that pin most. Known only where `sites` is.
  std::optional<log_message> logged{};
  bool is_only_logged = false;  ///< If so, `allocs_after` and `ended_run` are unknown.
};

struct pool_ooms {
  std::string name;
  pool_kind kind{};
  bool sizes_are_requested = false;
  bool has_expandable_segments = false;
  bool has_history = true;        ///< If not, `at_peak` is the state at the dump.
  bool records_failures = false;  ///< If not, an empty list of failures says nothing.
  std::optional<std::int64_t> capacity_bytes;
  std::optional<std::int64_t> peak_reserved_bytes;  ///< Set if nothing failed.
  std::vector<failed_allocation> failures;          ///< Earliest first.
  std::optional<memory_state> at_peak;              ///< Set if nothing failed.
  /// Of the pool whose failure leads, if it trains: what `advise` finds.
  std::optional<std::vector<remedy>> remedies{};
  bool capacity_is_given = false;  ///< By the caller, and not by the file.
};

struct oom_options {
  breakdown rows{};
};

/// Why each allocation failed. A failure that several dumps of a rank, or logs, hold is listed
/// once. A log has an entry in `traces` for each rank whose failures only it tells.
result<pool_ooms> oom(job const& input, oom_options const& options = {});

conclusions conclude(result<pool_ooms> const& answer);
void write(std::ostream& out, result<pool_ooms> const& answer, output_format format);

}  // namespace memprof
