#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/records.hpp"
#include "model/interning.hpp"

namespace memprof::engine {

/// Adds up totals by (group, site).
class site_totals {
 public:
  void add(site_total const& part) {
    auto const key = std::uint64_t{part.group} << 32 | part.site;
    auto const fresh = static_cast<std::uint32_t>(_totals.size());
    auto const hash = [key] { return key * 0x9E3779B97F4A7C15 >> 32; };
    auto const id = _index.find_or_add(hash, fresh, [&](auto known) {
      return _totals[known].site == part.site && _totals[known].group == part.group;
    });
    if (id == fresh) {
      _totals.push_back(part);
    } else {
      _totals[id].blocks += part.blocks;
      _totals[id].bytes += part.bytes;
    }
  }

  std::vector<site_total> unsorted() && { return std::move(_totals); }

  std::vector<site_total> sorted() && {
    std::ranges::sort(_totals, {}, [](site_total const& t) { return std::pair{t.group, t.site}; });
    return std::move(_totals);
  }

 private:
  model::id_index _index;
  std::vector<site_total> _totals;
};

}  // namespace memprof::engine
