#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memprof/graph_options.hpp"
#include "memprof/visualdl.hpp"

namespace memprof {

enum class backend_choice : std::uint8_t {
  automatic,  ///< A GPU if there is one and the input repays its start-up; the CPU on any error.
  cpu,
  cuda,  ///< Never falls back.
};

/// What to read, and how to compute. Only the members before `backend` change an answer.
struct job {
  std::vector<std::string> paths{};  ///< Files, folders, or `-` for standard input.
  std::vector<std::string> pools{};  ///< Names or globs; empty for all.
  std::vector<std::string>
      framework_paths{};  ///< Globs of further code to skip in choosing a site.
  bool gpu_pools_only = false;
  graph_options graph{};
  /// Names or globs of compiled modules, whose plans then take the place of the pools.
  std::vector<std::string> modules{};
  backend_choice backend = backend_choice::automatic;
  bool verify = false;                              ///< Run both back ends, and compare.
  std::size_t threads = 0;                          ///< 0: one for each core.
  std::size_t chunk_events = 0;                     ///< 0: chosen by the back end.
  std::size_t gpu_min_events = 20'000'000;          ///< Where `automatic` starts to use a GPU.
  std::function<void(std::string_view)> on_note{};  ///< Told of fallbacks and skipped files.
};

/// What the rows of a breakdown are.
enum class grouping : std::uint8_t { site, stack, op, file, shape, step };

struct breakdown {
  grouping by = grouping::site;
  std::size_t top = 0;  ///< Rows beyond this many are summed into one; 0 keeps all.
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

struct analyze_options {
  breakdown rows{};
};

struct live_options {
  enum class moment : std::uint8_t { peak, oom, end, time };
  moment at = moment::peak;
  time_point time{};  ///< For `moment::time`.
  breakdown rows{};
  bool list_blocks = false;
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
  std::string name{};    ///< Text that the site or the operator must contain.
  time_window window{};  ///< Keeps the blocks that are live at some time in it.
};

struct sites_options {
  breakdown rows{};
  time_window window{};
  bool by_freer = false;  ///< A free counts for the site that made it, not for the allocating one.
  bool reserved = false;  ///< Reservations and releases, not blocks. Implies `by_freer`.
};

enum class export_format : std::uint8_t { xprof, tf_timeline, grappler, visualdl, tensorboard };

struct export_options {
  export_format to = export_format::xprof;
  std::size_t samples = 1000;  ///< 0 gives every event.
  std::int64_t min_bytes = 0;  ///< For `tf_timeline`: smaller events are left out.
  bool brief = false;          ///< For `grappler`: only the peaks.
  visualdl_options visualdl{};
};

struct bench_options {
  std::size_t events = 20'000'000;  ///< Generated, if the job has no path.
  std::size_t runs = 3;
};

/// Bytes, from text like `4096`, `512MiB` or `1.5GB`. A bare `K`, `M`, `G` or `T` is binary.
/// @throws usage_error
std::int64_t parse_size(std::string_view text);

/// `12.5ms` (also ns, us, s) counts from the trace's start; a bare integer is on the file's clock.
/// @throws usage_error
time_point parse_time(std::string_view text);

}  // namespace memprof
