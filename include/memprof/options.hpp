#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "memprof/graph_options.hpp"
#include "memprof/purpose.hpp"

namespace memprof {

enum class backend_choice : std::uint8_t {
  automatic,  ///< The CPU, and for a long series also an idle GPU: the first answer counts.
  cpu,
  cuda,  ///< Never falls back.
};

struct time_point {
  enum class clock : std::uint8_t {
    file_ns,   ///< Nanoseconds on the file's own clock, like every `time_ns` in a result.
    trace_ps,  ///< Picoseconds from the start of the trace, as text output shows times.
  };
  clock on = clock::file_ns;
  std::int64_t value = 0;
};

/// Both ends are included.
struct time_window {
  std::optional<time_point> from{};
  std::optional<time_point> until{};
};

/// Both ends are included.
struct number_range {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

bool contains(std::span<number_range const> ranges, std::int64_t number);

/// Which ranks of a job to answer for; by default, every trace.
struct rank_selection {
  std::vector<number_range> listed{};
  bool worst = false;  ///< Only the trace that `analyze` lists first, among those listed.
};

/// One of `count` parts of a job's files, of about equal size.
struct shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

struct progress {
  std::uint64_t bytes_read = 0;
  std::uint64_t total_bytes = 0;  ///< Of the files, as stored; a pipe counts as empty.
  std::size_t traces_done = 0;
  std::size_t traces = 0;
};

/// A file that the caller fetches for the library, such as an object in a bucket.
struct remote_file {
  std::uint64_t bytes = 0;
  /// Fills the buffer with the bytes from that offset on, which all lie within the file. It is
  /// called from any thread, several at a time, and throws `input_error` if it cannot.
  std::function<void(std::uint64_t, std::span<char>)> read{};
};

/// Which plans of compiled modules answer for a trace without memory events, as JAX writes on a
/// CPU.
enum class fallback_plans : std::uint8_t { none, largest, all };

/// What to read, and how to compute. Only the members before `backend` change an answer.
struct job {
  std::vector<std::string> paths{};  ///< Files, folders, or `-` for standard input.
  std::vector<std::string> pools{};  ///< Names or globs; empty for all.
  /// Globs of further code to skip in choosing a site.
  std::vector<std::string> framework_paths{};
  bool gpu_pools_only = false;
  graph_options graph{};
  /// Names or globs of compiled modules, whose plans then take the place of the pools.
  std::vector<std::string> modules{};
  rank_selection ranks{};
  /// A regular expression whose first group is the rank in a path, for files that state none.
  std::string rank_pattern{};
  std::optional<std::int64_t> world_size{};
  std::optional<shard> part{};
  time_window window{};
  std::optional<number_range> steps{};           ///< Narrows the window to these steps.
  std::optional<std::int64_t> capacity_bytes{};  ///< Of each device; overrides the file's.

  backend_choice backend = backend_choice::automatic;
  std::vector<number_range> devices{};      ///< The GPUs to use; empty for all.
  bool verify = false;                      ///< Run both back ends, and compare.
  std::size_t threads = 0;                  ///< 0: one for each core.
  std::size_t chunk_events = 0;             ///< 0: chosen by the back end.
  std::size_t gpu_min_events = 30'000'000;  ///< In one series, for `automatic` to try a GPU.
  std::int64_t memory_limit = 0;            ///< In bytes; 0 follows the machine or the cgroup.
  std::string temp_dir{};                   ///< Where columns go that exceed the limit.
  /// Told of fallbacks and skipped files. Both are called from any thread, one call at a time.
  std::function<void(std::string_view)> on_note{};
  std::function<void(progress const&)> on_progress{};
  /// Those of `paths` that are read from these bytes, not from disk. The bytes outlive the query.
  std::map<std::string, std::string_view> in_memory{};
  std::stop_token stop{};  ///< On a request, the query soon throws `stopped`, also inside a file.
  fallback_plans without_events = fallback_plans::none;
  bool capacity_is_of_a_card = false;  ///< Then the CUDA context has not been taken off.
  /// One of `paths` that names such a file, or a folder of them, is not looked for on disk.
  std::map<std::string, remote_file> remote{};
};

struct breakdown {
  std::string by = "site";         ///< What a row is, by a name that `--by` takes.
  std::size_t top = 0;             ///< Rows beyond this many are summed into one; 0 keeps all.
  std::optional<category> only{};  ///< The other categories get one row, or none in a listing.
  bool folds_layers = false;       ///< By layer, those that repeat share a row.
};

struct live_options {
  enum class moment : std::uint8_t { peak, oom, end, time, event };
  moment at = moment::peak;
  time_point time{};  ///< For `moment::time`.
  breakdown rows{};
  bool list_blocks = false;
  std::int64_t events = 0;  ///< For `moment::event`: how many of the pool's have happened.
};

struct timeline_options {
  std::size_t samples = 1000;  ///< 0 gives every event.
  std::int64_t min_bytes = 0;  ///< Smaller events are left out, also of the levels.
  enum class curve : std::uint8_t { allocated, reserved, peak_allocated, peak_reserved };
  curve which = curve::allocated;
};

struct blocks_options {
  enum class order : std::uint8_t { size, time, lifetime };
  order sort = order::size;
  std::size_t top = 0;  ///< 0 keeps all.
  std::int64_t min_bytes = 0;
  std::int64_t max_bytes = INT64_MAX;
  std::string name{};  ///< Text that the site or the operator must contain.
  std::optional<category> only{};
};

struct sites_options {
  breakdown rows{};
  bool by_freer = false;  ///< A free counts for the site that made it, not for the allocating one.
  bool reserved = false;  ///< Reservations and releases, not blocks. Implies `by_freer`.
};

/// Bytes, from text like `4096`, `512MiB` or `1.5GB`. A bare `K`, `M`, `G` or `T` is binary.
/// @throws usage_error
std::int64_t parse_size(std::string_view text);

/// The same, for the memory of a device. So few bytes that a unit must be missing are refused.
/// @throws usage_error
std::int64_t parse_capacity(std::string_view text);

/// `12.5ms` (also ns, us, s) counts from the trace's start; a bare integer is on the file's clock.
/// @throws usage_error
time_point parse_time(std::string_view text);

/// From text like `3,8-15`.
/// @throws usage_error
std::vector<number_range> parse_ranges(std::string_view text);

enum class output_format : std::uint8_t { text, json, csv };

}  // namespace memprof
