#pragma once

#include <vector>

#include "engine/series_plan.hpp"
#include "engine/site_totals.hpp"

namespace memprof::engine {

/// A live set whose blocks arrive chunk by chunk, as they end.
struct open_live_set {
  bool follows_peak = false;
  point after;
  site_totals totals{};
  std::vector<position> blocks{};
};

/// One series' answer between chunks: the running sum, the best peak and the unfinished box.
class answer_builder {
 public:
  answer_builder(series_view const& series, series_plan plan, rules const& how, query const& wanted,
                 model::column_store& store);

  series_view const& series() const { return *_series; }
  std::int64_t counter_start() const { return _answer.counter_start; }

  /// Starts on the next piece, given its tally. Levels passed from here on are the
  /// back end's, whose sums start from 0 in each piece.
  void begin_piece(chunk_tally const& counts);
  std::int64_t level_of(std::int64_t piece_level) const { return _piece_base + piece_level; }

  /// The piece's parts must then all be added, in order.
  cuts const& window_edges() const { return _window_cuts; }
  void add_window_part(std::size_t index, box part);

  cuts const& box_edges() const { return _box_cuts; }
  void add_box(std::size_t index, box part);

  cuts const& flow_edges() const { return _flow_cuts; }
  site_totals& flows(flow which) { return which == flow::begun ? _begun : _ended; }

  std::span<open_live_set> live_sets() { return _live_sets; }
  std::span<position> partners() { return _answer.partners; }
  std::span<std::int64_t> levels() { return _answer.levels; }

  /// All but the rows of its order.
  answer finish() &&;

 private:
  series_view const* _series;
  rules const* _rules;
  answer _answer;
  std::int64_t _piece_base = 0;
  cuts _window_cuts;
  cuts _box_cuts;
  cuts _flow_cuts;
  site_totals _begun;
  site_totals _ended;
  std::vector<open_live_set> _live_sets;
};

}  // namespace memprof::engine
