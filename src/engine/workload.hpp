#pragma once

#include <cstdint>

#include "engine/replay.hpp"

namespace memprof::engine {

struct workload_shape {
  std::size_t events = 20'000'000;
  std::size_t live_addresses = 1'000'000;  ///< At most a quarter of the events.
  std::uint32_t sites = 1000;
  std::uint32_t late_per_thousand = 20;  ///< Events stored some way after their place in time.
  std::uint64_t seed = 1;
};

/// A generated series for benchmarks. Frees pick a live block at random, and allocations a vacant
/// address at random, which is the worst case for caches.
class workload {
 public:
  explicit workload(workload_shape shape);

  series_view view() const { return {{_kind, _address, _size, _site, _counter}, _time}; }

 private:
  model::column<event_kind> _kind;
  model::column<std::uint64_t> _address;
  model::column<std::int64_t> _size;
  model::column<site_id> _site;
  model::column<std::int64_t> _counter;
  model::column<std::int64_t> _time;
};

/// A query that needs every stage.
query every_stage();

}  // namespace memprof::engine
