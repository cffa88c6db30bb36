#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// A run's allocations and frees in order. It stays valid while only the sizes change.
class timeline {
 public:
  explicit timeline(run const& changed);

  /// Each of the three sizes has its own.
  estimate peak() const;
  tick peak_at() const;
  std::vector<phase_peak> phase_peaks() const;

  struct change {
    tick at = 0;
    std::int64_t bytes = 0;
  };
  /// After each allocation and free, of the likeliest sizes.
  std::vector<change> levels() const;

  /// The most that PyTorch's allocator would reserve for the likeliest sizes.
  std::int64_t reserved() const;

  /// Whether it would get through the run with one of the sizes, under each tie rule that may hold.
  bool runs_within(std::int64_t limit, std::int64_t estimate::* size) const;

 private:
  void for_each(auto on_alloc, auto on_free) const;
  std::optional<std::int64_t> replay(whatif::tie_rule ties, std::int64_t limit,
                                     std::int64_t estimate::* size) const;

  run const& _run;
  std::vector<std::pair<tick, std::size_t>> _frees;
};

}  // namespace memprof::questions::predict
