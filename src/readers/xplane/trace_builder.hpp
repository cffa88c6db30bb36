#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/trace.hpp"
#include "readers/xplane/row_writer.hpp"
#include "readers/xplane/span_nesting.hpp"

namespace memprof::readers::xplane {

/// Takes decoded pieces through the stages of shared_trace.hpp, and fills a trace's pools.
class trace_builder {
 public:
  struct alignas(64) piece {
    line_piece line;
    bool is_decoded = false;
    row_writer::part rows;
    span_nesting::part spans;
  };

  /// Spans nest `afterwards` if a thread's events do not come in order.
  enum class nests : bool { at_once, afterwards };

  trace_builder(model::trace& target, model::column_store& store, nests when)
      : _trace{target},
        _nests{when},
        _rows{target, store, _shared},
        _spans{target, store, _shared} {}

  void survey(piece& next) const;
  void make_room(piece& next);
  void fill(piece& next);
  void add_names(piece& next);

  /// For `nests::afterwards`. Takes one line after another, each in order.
  void nest(line_piece const& next, std::span<row_place const> rows);

  /// Does what needs the whole plane: absolute times, step ids, and sites on other threads.
  void finish(bool number_steps) &&;

 private:
  void note_thread(line_piece const& next, bool has_memory);
  void set_clocks();
  void set_times_and_steps(model::event_table& table, std::span<node_id const> nodes,
                           std::span<std::uint32_t const> steps) const;
  void set_functions(model::event_table& table, std::span<node_id const> nodes,
                     std::span<model::string_id const> functions);

  model::trace& _trace;
  nests _nests;
  shared_trace _shared;
  row_writer _rows;
  span_nesting _spans;
  span_nesting::part _nested;
  std::vector<std::int64_t> _timestamps_ns;
  std::vector<bool> _has_memory;
};

}  // namespace memprof::readers::xplane
