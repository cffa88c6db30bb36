#pragma once

#include <optional>

#include "model/trace.hpp"
#include "readers/snapshot/values.hpp"

namespace memprof::readers::snapshot {

/// Sorts one device's events into the series of its pool. Times are nanoseconds.
class device_log {
 public:
  explicit device_log(model::column_store& store) : _store{&store}, _pool{"", store} {}

  void add(fields const& event, model::site_id site, model::problem_counts& problems);

  bool has_all_times() const { return _has_all_times; }

  /// `dump_awaits_frees` says whether any final block is still awaiting its free.
  model::pool finish(bool dump_awaits_frees, model::problem_counts& problems) &&;

 private:
  struct row {
    model::event event;
    std::uint64_t stream = 0;
  };

  static std::size_t append(model::event_table& table, row const& next);
  void flush_request();
  void close_blocks_at_requests();

  model::column_store* _store;
  model::pool _pool;
  std::int64_t _position = 0;
  std::int64_t _time = 0;
  bool _has_all_times = true;
  bool _has_requests = false;
  bool _has_completions = false;
  std::optional<row> _request;  ///< The event before, if it was a request to free.
};

}  // namespace memprof::readers::snapshot
