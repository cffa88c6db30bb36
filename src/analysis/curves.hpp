#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/subject.hpp"
#include "memprof/results.hpp"

namespace memprof::analysis {

struct failed_request {
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> bytes;
  std::string site;
};

/// A pool over time, for drawing. Each sample holds until the next; the peak is among them.
struct pool_curves {
  std::string name;
  std::vector<sample> levels;    ///< The curve that was asked for; never empty.
  std::vector<sample> reserved;  ///< Only beside the allocated one, and if the file tells.
  sample peak;                   ///< Of `levels`.
  std::vector<failed_request> ooms;
  std::optional<std::int64_t> capacity_bytes;
};

/// `options.samples` divides the window by time. A pool that lacks the curve is left out.
std::vector<pool_curves> find_curves(subject const& asked, timeline_options const& options);

/// The rows of the failed allocations in `window`, in order.
std::vector<std::size_t> oom_rows(model::event_table const& notices, engine::time_range window);

}  // namespace memprof::analysis
