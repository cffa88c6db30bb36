#pragma once

#include <optional>

#include "model/trace.hpp"
#include "readers/snapshot/values.hpp"

namespace memprof::readers::snapshot {

/// Sorts one device's events into the series of its pool. Times are nanoseconds.
class device_log {
 public:
  /// What an event's dict says.
  struct entry {
    void read(fields const& event, model::site_id event_site) {
      action = word_of(event[word::action]);
      has_address = event[word::addr].type == kind::integer;
      site = event_site;
      address = static_cast<std::uint64_t>(event.integer_or(word::addr, 0));
      stream = static_cast<std::uint64_t>(event.integer_or(word::stream, 0));
      size = event.integer_or(word::size, -1);
      time_us = event.integer_or(word::time_us, -1);
      device_free = event.integer_or(word::device_free, -1);
    }

    word action;
    bool has_address;
    model::site_id site;
    std::uint64_t address;
    std::uint64_t stream;
    std::int64_t size;
    std::int64_t time_us;
    std::int64_t device_free;
  };

  explicit device_log(model::column_store& store) : _store{&store}, _pool{"", store} {}

  void add(entry const& event, model::problem_counts& problems);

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
