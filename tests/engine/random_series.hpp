#pragma once

#include <array>
#include <random>
#include <vector>

#include "engine/replay.hpp"

namespace memprof::test {

struct series_traits {
  std::size_t events = 0;
  std::uint64_t addresses = 8;  ///< Few, so that double allocations and stray frees are common.
  std::uint64_t sites = 5;
  bool ordered = false;
  bool has_counter = true;
};

/// Hostile on purpose: tied and negative times, addresses that differ in any bit, empty blocks,
/// sizes beyond 2^32, frees of the wrong size, and a counter that ties and jumps.
struct random_series {
  random_series(std::uint64_t seed, series_traits traits) {
    std::mt19937_64 random{seed};
    auto const below = [&](std::uint64_t bound) {
      return static_cast<std::int64_t>(random() % bound);
    };
    auto const stride = std::uint64_t{1} << below(50);
    auto const base = random() % 2 == 0 ? 0 : random();
    std::array<std::int64_t, 5> const sizes{0, 256, 256, 512, (std::int64_t{1} << 33) + 1};
    std::int64_t clock = -5;
    std::int64_t total = 1000;
    for (std::size_t i = 0; i < traits.events; ++i) {
      bool const is_alloc = below(100) < 52;
      kind.push_back(is_alloc ? engine::event_kind::alloc : engine::event_kind::free);
      address.push_back(base + stride * (random() % traits.addresses));
      size.push_back(sizes[random() % sizes.size()]);
      site.push_back(static_cast<engine::site_id>(below(traits.sites) * 300));
      clock += below(3);
      bool const displaced = !traits.ordered && below(4) == 0;
      time.push_back(displaced ? below(traits.events) - 5 : clock);
      thread_time.push_back(below(traits.events) << 20);
      total = below(10) == 0 ? below(3) : total + (is_alloc ? size.back() : -size.back());
      if (traits.has_counter) counter.push_back(total);
    }
  }

  engine::series_view view() const {
    return {{kind, address, size, site, counter}, time, thread_time};
  }

  std::vector<engine::event_kind> kind;
  std::vector<std::uint64_t> address;
  std::vector<std::int64_t> size;
  std::vector<engine::site_id> site;
  std::vector<std::int64_t> counter;
  std::vector<std::int64_t> time;
  std::vector<std::int64_t> thread_time;
};

}  // namespace memprof::test
