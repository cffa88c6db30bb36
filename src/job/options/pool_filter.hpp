#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "job/options/name_patterns.hpp"
#include "memprof/errors.hpp"
#include "memprof/results.hpp"

namespace memprof::jobs {

/// The remark on a trace that has pools, but none that `job::pools` names.
inline constexpr std::string_view no_pool_selected = "None of its pools is selected.";

/// Applies a job's choice of pools, and its capacity, to traces or to saved results. Thread-safe.
class pool_filter {
 public:
  explicit pool_filter(job const& settings) : _settings{settings} {}

  bool keeps(auto const& pool) {
    return _patterns.match(pool.name) && (!_settings.gpu_pools_only || pool.kind.is_gpu());
  }

  /// It is that of each GPU; or of every pool, if none is on a GPU.
  void set_capacity(auto& pools, auto capacity) const {
    bool const has_gpu =
        std::ranges::any_of(pools, [](auto const& pool) { return pool.kind.is_gpu(); });
    for (auto& pool : pools) {
      if (_settings.capacity_bytes && pool.kind.is_gpu() == has_gpu)
        pool.*capacity = _settings.capacity_bytes;
    }
  }

  /// For a trace that had pools, and keeps none.
  void explain_none(trace_info& trace) const {
    trace.lacks_named_pools = !_patterns.empty();
    trace.remark = trace.lacks_named_pools ? no_pool_selected : "No pool is on a GPU.";
  }

  /// @throws usage_error if the job names a pool that no trace has
  void finish() const {
    if (_patterns.unmatched().empty() || _patterns.seen().empty()) return;
    throw usage_error{fmt::format("no pool matches '{}'; there are: {}",
                                  *_patterns.unmatched().begin(),
                                  fmt::join(_patterns.seen(), ", "))};
  }

 private:
  job const& _settings;
  name_patterns _patterns{_settings.pools};
};

}  // namespace memprof::jobs
