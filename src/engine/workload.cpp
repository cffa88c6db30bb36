#include "engine/workload.hpp"

#include <algorithm>
#include <random>
#include <vector>

namespace memprof::engine {

workload::workload(workload_shape shape) {
  std::mt19937_64 random{shape.seed};
  auto const target = std::max<std::size_t>(1, std::min(shape.live_addresses, shape.events / 4));
  struct place {
    std::uint64_t address;
    std::int64_t size;
  };
  // The first `live` places are in use.
  std::vector<place> places(target + target / 4 + 1);
  for (std::uint64_t address = 0x7F0000000000; auto& each : places) {
    each = {address, static_cast<std::int64_t>(256 * (1 + random() % 256))};
    address += static_cast<std::uint64_t>(each.size);
  }
  std::size_t live = 0;
  std::int64_t level = 0;
  std::int64_t time = 0;
  for (std::size_t i = 0; i < shape.events; ++i) {
    bool const allocates = live < target || (live < places.size() && random() % 2 == 0);
    if (!allocates) --live;
    std::swap(places[live],
              places[allocates ? live + random() % (places.size() - live) : random() % (live + 1)]);
    auto const [address, size] = places[live];
    if (allocates) ++live;
    _kind.push_back(allocates ? event_kind::alloc : event_kind::free);
    _address.push_back(address);
    _size.push_back(size);
    _site.push_back(static_cast<site_id>(random() % shape.sites));
    _counter.push_back(level += allocates ? size : -size);
    _time.push_back(time += static_cast<std::int64_t>(1 + random() % 200'000));
  }

  constexpr std::size_t max_delay = 50;
  for (std::size_t i = 0; i + max_delay < shape.events; ++i) {
    if (random() % 1000 >= shape.late_per_thousand) continue;
    auto const end = i + 2 + random() % (max_delay - 1);
    auto const delay = [&](auto&... columns) {
      (std::rotate(&columns[i], &columns[i + 1], &columns[end]), ...);
    };
    delay(_kind, _address, _size, _site, _counter, _time);
  }
}

query every_stage() {
  return {.live_sets = {moment::peak()},
          .flow_cuts = std::vector<std::int64_t>{},
          .boxes = {box_plan::unit::events, 1000}};
}

}  // namespace memprof::engine
