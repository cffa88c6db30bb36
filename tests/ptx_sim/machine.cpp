#include "ptx_sim/machine.hpp"

#include <malloc.h>

#include <charconv>
#include <cstdlib>

#include "ptx_sim/nvml.hpp"
#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

template <typename T>
T from_environment(char const* name, T fallback) {
  char const* const value = std::getenv(name);
  if (value == nullptr) return fallback;
  std::string_view const text{value};
  T number{};
  auto const [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) stop("{} is not a valid number: '{}'", name, text);
  return number;
}

settings settings_from_environment() {
  settings const defaults;
  return {from_environment("PTX_SIM_DEVICES", defaults.devices),
          from_environment("PTX_SIM_MEMORY_BYTES", defaults.memory_bytes),
          from_environment("PTX_SIM_SEED", defaults.seed),
          from_environment("PTX_SIM_SHADOW_CHECKS", 1) != 0,
          from_environment("PTX_SIM_COMPUTE_CAPABILITY", defaults.compute_capability),
          from_environment("PTX_SIM_DRIVER_VERSION", defaults.driver_version),
          from_environment("PTX_SIM_BUSY_DEVICES", defaults.busy_devices),
          from_environment("PTX_SIM_START_UPS_HANG", 0) != 0};
}

nvml_view report_to_nvml() {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  nvml_view view{sim.driver_version(), sim.config.compute_capability, {}};
  for (int device = 0; device < sim.config.devices; ++device) {
    auto const contexts =
        (sim.config.busy_devices >> device & 1U) + (sim.open_contexts >> device & 1U);
    view.cards.push_back({contexts, contexts * context_bytes + sim.used_bytes[device]});
  }
  return view;
}

}  // namespace

thread_state& this_thread() {
  thread_local thread_state state;
  return state;
}

machine::machine()
    : config{settings_from_environment()},
      calls_until_failure{from_environment<std::int64_t>("PTX_SIM_FAIL_CALL", -1)} {
  // Freed host memory is overwritten, so that a copy which reads it late notices.
  mallopt(M_PERTURB, 0x5A);
  pretend_nvml(report_to_nvml);
}

machine& machine::instance() {
  static auto* const only = new machine;
  return *only;
}

void configure(settings const& wanted) {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  sim.streams.synchronize_all();
  sim.config = wanted;
  sim.processor.configure(wanted);
  sim.reconfigured.notify_all();
  this_thread() = {};
}

settings current_settings() {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  return sim.config;
}

counters read_counters() {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  return sim.totals;
}

std::size_t live_resources() {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  sim.streams.synchronize_all();
  return sim.memory.live_allocations() + sim.pools.size() + sim.streams.live_handles();
}

void reset_counters() {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  std::uint64_t const live = sim.totals.live_device_bytes;
  sim.totals = {.peak_device_bytes = live, .live_device_bytes = live};
}

void set_playback(playback mode) {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  sim.streams.synchronize_all();
  sim.mode = mode;
  sim.played = 0;
  if (mode != playback::play) sim.recording.clear();
}

void fail_call(std::int64_t nth) {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  sim.calls_until_failure = nth;
}

bool failure_pending() {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  return sim.calls_until_failure >= 0;
}

}  // namespace ptx_sim
