#include "readers/time_base.hpp"

#include <algorithm>
#include <mutex>

#include "model/limits.hpp"
#include "model/parallel.hpp"

namespace memprof::readers {

void rebase_from_nanoseconds(model::trace& trace) {
  auto const for_all_times = [&](auto visit) {
    for (auto& pool : trace.pools) {
      for (auto* table : pool.tables()) {
        model::for_each_slice(table->rows(), [&](std::size_t begin, std::size_t end) {
          visit(std::span{table->time}.first(end).subspan(begin));
        });
      }
    }
  };
  auto first = INT64_MAX;
  auto last = INT64_MIN;
  std::mutex adding;
  for_all_times([&](std::span<std::int64_t const> times) {
    auto [earliest, latest] = std::pair{INT64_MAX, INT64_MIN};
    for (auto const time : times) {
      earliest = std::min(earliest, time);
      latest = std::max(latest, time);
    }
    std::scoped_lock const lock{adding};
    first = std::min(first, earliest);
    last = std::max(last, latest);
  });
  if (first > last) first = last = 0;
  constexpr auto limit_ns = model::magnitude_limit / 1000;
  model::limits::duration.enforce(static_cast<std::uint64_t>(last - first));

  trace.base_ns += first;
  auto const convert = [first](std::int64_t& time) {
    time = (std::clamp(time, first - limit_ns, first + limit_ns) - first) * 1000;
  };
  for_all_times([&](std::span<std::int64_t> times) { std::ranges::for_each(times, convert); });
  for (auto& span : trace.spans) {
    convert(span.begin);
    convert(span.end);
  }
}

}  // namespace memprof::readers
