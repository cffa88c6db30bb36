#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// The run at any value of what is varied: the order of the largest one, with each size fitted.
class scaled_runs {
 public:
  /// `runs` has one for each value.
  /// @throws usage_error if they are not runs of one program
  scaled_runs(std::vector<run> runs, varied_value const& varied);

  run const& base() const { return _base; }
  std::optional<double> paired_share() const { return _share; }

  /// The value over the nearest recorded one; 1 if it lies between them.
  double beyond_data(std::int64_t value) const;

  run at(std::int64_t value) const;

 private:
  estimate size_at(std::size_t index, double value) const;

  run _base;
  varied_value::quantity _what;
  std::vector<double> _values;                       ///< Ascending. The last is that of the base.
  std::vector<std::vector<std::int64_t>> _partners;  ///< For each of the others.
  std::optional<double> _share;
};

}  // namespace memprof::questions::predict
