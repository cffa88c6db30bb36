#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/column.hpp"
#include "readers/xplane/line_decoder.hpp"
#include "readers/xplane/row_writer.hpp"

namespace memprof::readers::xplane {

/// Joins the lines that many records have for one thread into the line that one message would have.
///
/// A span is written in the record in which it ends, so it can come long after the events within
/// it. Nesting therefore has to wait for the last record, and what it needs is kept until then.
class thread_merger {
 public:
  using consumer = std::function<void(line_piece const&, std::span<row_place const>)>;

  explicit thread_merger(model::column_store& store)
      : _events{store}, _rows{store}, _links{store}, _launches{store} {}

  /// Takes a record's pieces in order, each with the rows of its memory events.
  void append(line_piece const& piece, std::span<row_place const> rows);
  /// `start_ns` is when the record's session began, or 0.
  void end_record(std::int64_t start_ns);

  /// Hands over each thread's events in order, on the earliest of its clocks, without `memory`.
  void replay(consumer const& consume) &&;

 private:
  /// A position in each of the columns.
  struct cursor {
    std::size_t event = 0;
    std::size_t row = 0;
    std::size_t link = 0;
    std::size_t launch = 0;
  };
  /// One line of one record.
  struct stretch {
    cursor begin;
    cursor end;
    std::int64_t timestamp_ns = 0;
  };
  struct thread {
    std::string name;
    std::vector<stretch> stretches;
  };
  struct open_line {
    std::uint32_t index = 0;
    std::int64_t id = 0;
    std::string name;
    stretch contents;
  };
  class line_merge;

  cursor end_of_columns() const {
    return {_events.size(), _rows.size(), _links.size(), _launches.size()};
  }

  model::column<host_event> _events;
  model::column<row_place> _rows;
  model::column<link_details> _links;
  model::column<launch> _launches;
  std::vector<open_line> _lines;  ///< Of the current record.
  std::int64_t _first_start_ns = 0;
  std::vector<thread> _threads;
  /// Lines of one record that share an id are different threads, as they are in a single message.
  std::map<std::int64_t, std::vector<std::size_t>> _threads_by_id;
};

}  // namespace memprof::readers::xplane
