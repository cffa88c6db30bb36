#pragma once

#include <optional>
#include <set>

#include "model/trace.hpp"
#include "readers/page_fetcher.hpp"
#include "readers/snapshot/values.hpp"

namespace memprof::readers::snapshot {

/// Sorts one device's events into the series of its pool. Times are nanoseconds.
class device_log {
 public:
  /// What an event's dict says.
  struct entry {
    /// Without its site.
    static entry of(fields const& event) {
      return {.action = word_of(event[word::action]),
              .has_address = event[word::addr].type == kind::integer,
              .names_pool = event.has(word::pool_id),
              .site = 0,
              .private_pool = event.private_pool(word::pool_id),
              .address = static_cast<std::uint64_t>(event.integer_or(word::addr, 0)),
              .stream = static_cast<std::uint64_t>(event.integer_or(word::stream, 0)),
              .size = event.integer_or(word::size, -1),
              .time_us = event.integer_or(word::time_us, -1),
              .device_free = event.integer_or(word::device_free, -1)};
    }

    word action = word::none;
    bool has_address = false;
    bool names_pool = false;
    model::site_id site = 0;
    model::private_pool_id private_pool{};
    std::uint64_t address = 0;
    std::uint64_t stream = 0;
    std::int64_t size = -1;
    std::int64_t time_us = -1;
    std::int64_t device_free = -1;
  };

  explicit device_log(model::column_store& store) : _store{&store}, _pool{"", store} {}

  void add(entry const& event, model::problem_counts& problems);
  /// The same as adding each.
  void add(std::span<entry const> events, model::problem_counts& problems, page_fetcher& pages);

  bool has_workspaces() const { return !_workspaces.empty(); }
  bool has_all_times() const { return _has_all_times; }

  /// True if all that it holds is the marks of earlier dumps, which every visible device gets.
  bool is_unused() const { return _marks == _position; }

  /// `segments` are those of the dump, if the file has any. The log may correct them.
  model::pool finish(std::span<model::final_segment> segments, model::problem_counts& problems) &&;

 private:
  struct row {
    model::event event;
    std::uint64_t stream = 0;
    model::private_pool_id private_pool{};
  };

  static std::size_t append(model::event_table& table, row const& next);
  /// Takes allocations, and frees that complete at once. Returns how many events those are.
  std::size_t add_usual(std::span<entry const> events);
  /// An event that belongs in no table.
  void add_other(entry const& event, model::problem_counts& problems);
  void flush_request();
  void close_blocks_at_requests();
  void keep_workspaces(std::span<model::final_segment> segments) const;
  void take_sites_from(std::span<model::final_segment const> segments);

  model::column_store* _store;
  model::pool _pool;
  std::int64_t _position = 0;
  std::int64_t _marks = 0;
  std::int64_t _time = 0;
  bool _has_all_times = true;
  bool _has_requests = false;
  bool _has_completions = false;
  std::optional<row> _request;          ///< The event before, if it was a request to free.
  std::set<std::uint64_t> _workspaces;  ///< The addresses of those that are not yet freed.
};

}  // namespace memprof::readers::snapshot
