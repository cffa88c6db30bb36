#include "analysis/subject.hpp"

#include <algorithm>

namespace memprof::analysis {

std::int64_t subject::earliest(time_point when) const {
  // Clamped to just beyond any event, so that nothing overflows.
  constexpr auto beyond = 2 * model::magnitude_limit;
  if (when.on == time_point::clock::trace_ps) return std::clamp(when.value, -beyond, beyond);
  auto const base = trace.base_ns;
  return (std::clamp(when.value, base - beyond / 1000, base + beyond / 1000) - base) * 1000;
}

std::int64_t subject::latest(time_point when) const {
  return earliest(when) + (when.on == time_point::clock::file_ns ? 999 : 0);
}

engine::series_view view_of(model::event_table const& table,
                            std::span<model::site_id const> groups) {
  return {
      .events = {.kind = table.kind,
                 .address = table.address,
                 .size = table.size,
                 .site = groups.empty() ? std::span{table.site} : groups,
                 .counter = table.has_counter ? table.counter : std::span<std::int64_t const>{}},
      .time = table.time};
}

}  // namespace memprof::analysis
