#pragma once

#include <span>
#include <vector>

#include "engine/cuts.hpp"

namespace memprof::engine {

/// A query's times and counts, turned into positions of one series.
struct series_plan {
  std::int64_t events = 0;
  std::size_t first_row = 0;  ///< Of the first event, if there is one.
  windowed window{};          ///< Without its levels.
  cuts moments{};             ///< How many events precede each live set; 0 for the peak's.
  cuts flow_cuts{};
  cuts box_cuts{};  ///< Before, between and after the boxes; empty if there are none.
};

/// One plan for each of `series`, which `ordered` holds. It is asked three times, however many.
std::vector<series_plan> plan_series(ordered_series& ordered,
                                     std::span<series_view const* const> series, order_key order,
                                     query const& wanted);

}  // namespace memprof::engine
