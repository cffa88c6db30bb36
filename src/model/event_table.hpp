#pragma once

#include <cstdint>

#include "model/column.hpp"
#include "model/event_kind.hpp"
#include "model/private_pool.hpp"
#include "model/symbols.hpp"

namespace memprof::model {

/// Bound on the magnitude of times, of counters and of the sum of a table's sizes.
/// Under it, no sum or difference in the engine can overflow.
inline constexpr std::int64_t magnitude_limit = std::int64_t{1} << 61;

inline constexpr std::int64_t no_step = -1;

/// One row, as readers hand it over.
struct event {
  event_kind kind = event_kind::alloc;
  std::int64_t time = 0;  ///< Picoseconds from the trace's base.
  std::uint64_t address = 0;
  std::int64_t size = 0;  ///< Never negative: the kind gives the sign, also to an empty block.
  site_id site = 0;
  std::int64_t position = 0;  ///< Grows along the file.
  std::uint32_t thread = 0;   ///< Index into the trace's threads.
};

/// Events in file order, column by column.
class event_table {
 public:
  explicit event_table(column_store& store);

  std::size_t rows() const { return time.size(); }

  /// Appends to the columns that every format has, and returns the row.
  /// @throws input_error if the sizes add up beyond `magnitude_limit`
  std::size_t append(event const& e) {
    count_bytes(e.size);
    auto const row = rows();
    kind.push_back(e.kind);
    time.push_back(e.time);
    address.push_back(e.address);
    size.push_back(e.size);
    site.push_back(e.site);
    position.push_back(e.position);
    thread.set(row, e.thread);
    return row;
  }

  /// For rows that are added in another way.
  /// @throws input_error likewise
  void count_bytes(std::int64_t bytes) {
    if (bytes > _size_budget) [[unlikely]] {
      fail_too_large();
    }
    _size_budget -= bytes;
  }

  // Hot: all that the engine reads.
  column<event_kind> kind;
  column<std::int64_t> time;
  column<std::uint64_t> address;
  column<std::int64_t> size;
  column<site_id> site;
  column<std::int64_t> counter;  ///< The allocator's own total after the event. May be empty.

  // Cold: fetched by row.
  column<std::int64_t> position;
  optional_column<std::uint32_t> thread;
  optional_column<std::int64_t> requested;
  optional_column<std::int64_t> step;
  optional_column<tensor_id> tensor;
  optional_column<std::uint64_t> stream;
  optional_column<std::int64_t> device_free;  ///< At a failed allocation; -1 if unknown.
  optional_column<std::int64_t> offset;       ///< Where a static plan puts a block; else -1.
  optional_column<private_pool_id> private_pool;

  bool has_addresses = true;        ///< False if the format gives no way to pair events.
  bool addresses_are_keys = false;  ///< True if the reader made them up; they are not shown.
  bool has_counter = false;         ///< True if every row's counter was really recorded.

 private:
  [[noreturn]] static void fail_too_large();

  std::int64_t _size_budget = magnitude_limit;
};

}  // namespace memprof::model
