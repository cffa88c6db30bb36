#pragma once

#include <iosfwd>
#include <ostream>

#include "memprof/conclusions.hpp"

// docs/whatif.md describes each field.

namespace memprof {

struct whatif_options {
  /// Values of `PYTORCH_CUDA_ALLOC_CONF` to compare with the recorded one. Empty: the usual ones.
  std::vector<std::string> allocators{};
};

/// How far real recordings bear out the model of a setting.
enum class confirmation : std::uint8_t { confirmed, partly, unconfirmed };

/// What the allocator holds when a replay begins.
enum class replay_start : std::uint8_t {
  empty,
  recorded,  ///< The real segments, with each older block in its place.
  repacked,  ///< The older blocks, allocated afresh.
};

/// How the recorded setting is known.
enum class setting_source : std::uint8_t { stated, segments, addresses, assumed };

enum class limit_source : std::uint8_t {
  none,
  capacity,
  oom,  ///< No capacity was given, but a recorded failure shows one.
};

/// The first request that a replay could not meet.
struct replay_failure {
  std::optional<std::int64_t> time_ns;  ///< Unknown if the start alone is beyond the limit.
  std::int64_t requested_bytes = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t reserved_bytes = 0;
};

struct setting_outcome {
  std::string setting;  ///< As `PYTORCH_CUDA_ALLOC_CONF` takes it, or `default`.
  bool is_recorded = false;
  bool is_expandable = false;
  confirmation model = confirmation::confirmed;
  replay_start start = replay_start::empty;
  std::int64_t peak_reserved_bytes = 0;  ///< Under the limit, and until the replay stopped.
  std::int64_t peak_allocated_bytes = 0;
  std::int64_t unlimited_reserved_bytes = 0;  ///< The peak on a device that never fills.
  std::optional<bool> fits;                   ///< Unknown without a limit.
  std::int64_t retries = 0;                   ///< Times that the whole cache had to be released.
  std::optional<replay_failure> failure;
};

struct pool_whatif {
  std::string name;
  pool_kind kind{};
  /// Of the first setting that was asked for, else of the recorded one.
  std::int64_t peak_reserved_bytes = 0;
  std::int64_t peak_allocated_bytes = 0;
  std::int64_t needed_bytes = 0;  ///< What the tensors alone take, failed requests included.

  // How faithful the replay of the recorded setting is.
  setting_source source = setting_source::assumed;
  std::int64_t allocs = 0;
  std::int64_t addresses_reproduced = 0;
  std::optional<std::int64_t> recorded_reserved_bytes;
  std::int64_t replayed_reserved_bytes = 0;
  std::int64_t margin_bytes = 0;  ///< A saving up to this may be the error of the replay.

  std::int64_t ooms = 0;
  std::optional<std::int64_t> limit_bytes;
  limit_source limit_from = limit_source::none;

  std::vector<setting_outcome> settings;  ///< The recorded one is first.
  std::size_t baseline = 0;  ///< The recorded one, from the start that the others have.
  std::size_t best = 0;      ///< From `baseline` on: fits, and reserves least.
  std::vector<std::string> caveats;
};

/// Replays PyTorch traces through a model of the caching allocator, under several settings.
/// `input.capacity_bytes` limits what the allocator may reserve.
/// @throws usage_error for a setting that PyTorch would refuse, or that is not modelled
result<pool_whatif> whatif(job const& input, whatif_options const& options = {});

conclusions conclude(result<pool_whatif> const& answer);
void write(std::ostream& out, result<pool_whatif> const& answer, output_format format);

}  // namespace memprof
