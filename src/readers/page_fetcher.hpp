#pragma once

#include <algorithm>
#include <bit>

#include "io/side_task.hpp"
#include "model/event_table.hpp"
#include "model/parallel.hpp"

namespace memprof::readers {

/// Has another thread fault in a column's next huge page. Clearing one takes as long as decoding
/// several pieces, which would all wait for the one that met it.
class page_fetcher {
 public:
  /// For `values` that have grown by `count`. A page is fetched only if they have room for it.
  template <typename T>
  void follow(model::column<T>& values, std::size_t count) {
    auto const end = values.size() * sizeof(T) + lead;
    auto const next = end / model::huge_page * model::huge_page;
    if (end - count * sizeof(T) >= next || next >= values.capacity() * sizeof(T) || !_has_help)
      return;
    // If the column moves first, this only does nothing for it.
    _faults.start(
        [page = reinterpret_cast<char*>(values.data()) + next] { model::fault_in(page); });
  }

  /// The capacity that `follow` wants for this many rows.
  template <typename T>
  static std::size_t room_for(std::size_t rows) {
    if (rows == 0) return 0;
    // Powers of two, which the heap can use again for the next file.
    return std::bit_ceil(rows * sizeof(T) + lead < model::huge_page ? rows
                                                                    : rows + lead / sizeof(T) + 1);
  }

  /// For columns that no other thread is using.
  template <typename... T>
  void reserve_more(std::size_t count, model::column<T>&... columns) {
    (columns.reserve(room_for<T>(columns.size())), ...);
    (follow(columns, std::min(count, columns.size())), ...);
  }

  void reserve_more(std::size_t count, model::event_table& table) {
    reserve_more(count, table.kind, table.time, table.address, table.size, table.site,
                 table.position, table.counter);
  }

 private:
  static constexpr std::size_t lead = model::huge_page / 4;

  bool _has_help = model::available_threads() > 1;
  io::side_task _faults;
};

}  // namespace memprof::readers
