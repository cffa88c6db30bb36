#include "replay/selected_trace.hpp"

namespace memprof::replay {
namespace {}  // namespace

std::int64_t selected_trace::earliest(time_point when) const {
  // Clamped to just beyond any event, so that nothing overflows.
  constexpr auto beyond = 2 * model::magnitude_limit;
  if (when.on == time_point::clock::trace_ps) return std::clamp(when.value, -beyond, beyond);
  auto const base = trace.base_ns;
  return (std::clamp(when.value, base - beyond / 1000, base + beyond / 1000) - base) * 1000;
}

std::int64_t selected_trace::latest(time_point when) const {
  return earliest(when) + (when.on == time_point::clock::file_ns ? 999 : 0);
}

}  // namespace memprof::replay
