#pragma once

#include <span>

#include "engine/replay.hpp"

namespace memprof::engine {

/// Puts one series in order on the host: the back end sorts runs of at most one chunk, and these
/// are merged.
class series_sorter {
 public:
  /// Applies the filter and builds the keys. `index` is the series' place in the replay.
  series_sorter(series_view const& series, std::size_t index, rules const& how,
                host_resources const& host);

  series_view const& series() const { return *_series; }

  /// The keys to sort, in file order; empty if they are in order already.
  std::span<std::int64_t const> unsorted_keys() const { return _unsorted; }
  /// True if those are just the times of all rows.
  bool sorts_by_clock() const { return _built_keys.empty(); }

  /// The next `length` of `unsorted_keys`.
  std::span<std::int64_t const> next_run(std::size_t length);
  /// Takes what `stages::order` made of the run that starts at `first`. Any thread may call it.
  void set_run(std::size_t first, std::span<std::uint32_t const> order);

  /// Leaves the sorter empty.
  ordering finish(host_resources const& host);

 private:
  series_view const* _series;
  std::size_t _events;
  model::column<std::int64_t> _kept_rows;
  model::column<std::int64_t> _built_keys;
  std::span<std::int64_t const> _unsorted;
  model::column<std::int64_t> _order;
  std::vector<std::size_t> _run_ends{0};
};

/// The clock by which `order` sorts `series`.
std::span<std::int64_t const> clock_of(series_view const& series, order_key order);

}  // namespace memprof::engine
