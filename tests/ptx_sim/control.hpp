#pragma once

#include <cstddef>
#include <cstdint>

/// A stand-in for the CUDA runtime that interprets PTX. This header is all that tests need.
namespace ptx_sim {

/// The machine to pretend. Until `configure` is called, each member comes from the environment
/// variable of its name in capitals, prefixed with `PTX_SIM_`.
struct settings {
  int devices = 1;                                   ///< With 0, calls give `cudaErrorNoDevice`.
  std::size_t memory_bytes = std::size_t{8} << 30U;  ///< The cap on each device.
  std::uint64_t seed = 1;                            ///< Decides how blocks and warps interleave.
  bool shadow_checks = true;                         ///< Look for races and uninitialised reads.
  int compute_capability = 90;  ///< The newest PTX not above this is the one that runs.
  int driver_version = 0;       ///< The newest CUDA that it supports, like 12040; 0 is this one.
  unsigned busy_devices = 0;    ///< A bit for each device on which another process has a context.
  bool start_ups_hang = false;  ///< `cudaSetDevice` waits until this is turned off again.
};

/// Totals over all devices since `reset_counters`.
struct counters {
  std::uint64_t launches = 0;
  std::uint64_t synchronizations = 0;  ///< `cuda*Synchronize` calls and copies that block.
  std::uint64_t host_to_device_bytes = 0;
  std::uint64_t device_to_host_bytes = 0;
  std::uint64_t global_bytes_read = 0;       ///< By kernels.
  std::uint64_t global_bytes_written = 0;    ///< By kernels.
  std::uint64_t copied_or_filled_bytes = 0;  ///< Device memory read or written otherwise.
  std::uint64_t allocations = 0;             ///< Of device memory.
  std::uint64_t peak_device_bytes = 0;
  std::uint64_t live_device_bytes = 0;
  std::uint64_t warp_instructions = 0;
  std::uint64_t driver_calls = 0;  ///< Any runtime call starts the driver.
  unsigned contexts = 0;           ///< A bit for each device on which a call needed a context.
};

/// Finishes queued work, then applies `wanted`. Live allocations, streams and events stay valid.
/// The calling thread goes back to device 0 with no last error.
///
/// CUB remembers the device count and PTX version that it first sees. A process must therefore
/// make its first CUB call with the most devices it will ever use, and keep one compute capability.
void configure(settings const& wanted);

settings current_settings();

/// Does not wait for queued work: a kernel's traffic is counted once something has made it run.
counters read_counters();

/// How many allocations, pinned ones included, pools, streams and events have not been released.
std::size_t live_resources();

/// Zeroes the counters, except that live bytes stay and the peak restarts from them.
void reset_counters();

/// Makes a device that takes no time, to measure what is left on the host.
enum class playback : std::uint8_t {
  off,
  record,  ///< Keeps what each copy to the host brings.
  play,    ///< Hands those out again from the first, and does no other work.
};

/// Only for a program that makes the same calls in the same order each time.
void set_playback(playback mode);

/// Makes one later runtime call fail without effect: the next if `nth` is 0, the one after if it
/// is 1, and so on. A failed wait still runs the queued work. A negative `nth` turns this off.
/// Calls that release something, and queries whose answer CUB remembers, neither fail nor count.
/// `PTX_SIM_FAIL_CALL` gives the first value.
void fail_call(std::int64_t nth);

/// Whether the failure asked for by `fail_call` is still to come, which ends a sweep over `nth`.
bool failure_pending();

}  // namespace ptx_sim
