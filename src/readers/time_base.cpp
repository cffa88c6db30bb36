#include "readers/time_base.hpp"

#include <algorithm>

#include "model/limits.hpp"

namespace memprof::readers {

void rebase_from_nanoseconds(model::trace& trace) {
  auto const for_each_time = [&](auto visit) {
    for (auto& pool : trace.pools) {
      for (auto* table : pool.tables()) {
        std::ranges::for_each(table->time, visit);
      }
    }
  };
  auto first = INT64_MAX;
  auto last = INT64_MIN;
  for_each_time([&](std::int64_t time) {
    first = std::min(first, time);
    last = std::max(last, time);
  });
  if (first > last) first = last = 0;
  constexpr auto limit_ns = model::magnitude_limit / 1000;
  model::limits::duration.enforce(static_cast<std::uint64_t>(last - first));

  trace.base_ns += first;
  auto const convert = [first](std::int64_t& time) {
    time = (std::clamp(time, first - limit_ns, first + limit_ns) - first) * 1000;
  };
  for_each_time(convert);
  for (auto& span : trace.spans) {
    convert(span.begin);
    convert(span.end);
  }
}

}  // namespace memprof::readers
