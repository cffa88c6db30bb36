#include "engine/answer_builder.hpp"

#include <algorithm>
#include <bit>

#include "model/highest.hpp"

namespace memprof::engine {
namespace {

/// Through a bitmap, if that is no larger than the list.
void sort_distinct(std::vector<position>& positions) {
  auto const words =
      static_cast<std::size_t>(std::max<position>(model::highest(positions), 0) / 64 + 1);
  if (words > positions.size()) {
    std::ranges::sort(positions);
    return;
  }
  std::vector<std::uint64_t> bitmap(words);
  for (auto const at : positions)
    bitmap[static_cast<std::size_t>(at / 64)] |= std::uint64_t{1} << at % 64;
  positions.clear();
  for (position first = 0; auto bits : bitmap) {
    for (; bits != 0; bits &= bits - 1) positions.push_back(first + std::countr_zero(bits));
    first += 64;
  }
}

}  // namespace

answer_builder::answer_builder(series_view const& series, series_plan plan, rules const& how,
                               query const& wanted, model::column_store& store)
    : _series{&series},
      _rules{&how},
      _window_cuts{plan.window.begin - 1, plan.window.begin, plan.window.end},
      _box_cuts{std::move(plan.box_cuts)},
      _flow_cuts{std::move(plan.flow_cuts)} {
  _answer.order = {plan.events, model::column<std::int64_t>{store}};
  _answer.window = plan.window;
  _answer.partners = model::column<position>{store};
  _answer.levels = model::column<std::int64_t>{store};
  for (std::size_t i = 0; auto const when : wanted.live_sets) {
    _live_sets.push_back(
        {.follows_peak = when.what == moment::kind::peak, .after = {.at = plan.moments[i++] - 1}});
  }
  auto const events = static_cast<std::size_t>(plan.events);
  if (events == 0) return;

  if (!_box_cuts.empty()) _answer.boxes.resize(_box_cuts.size() - 1);
  if (wanted.partners) _answer.partners.resize(events);
  if (wanted.levels) _answer.levels.resize(events);

  if (auto const& columns = series.events; !columns.counter.empty()) {
    auto const row = plan.first_row;
    auto const as_free = how.pairs == pairing::none ? outcome::closed : outcome::closed_older;
    auto const first = opens_block(columns.kind[row]) ? outcome::opened : as_free;
    _answer.counter_start =
        columns.counter[row] - level_change(how.pairs, first, columns.size[row], 0);
  }
}

void answer_builder::begin_piece(chunk_tally const& counts) {
  _answer.counts += counts;
  _piece_base = _rules->levels == level_source::sum ? _answer.end_level : 0;
}

void answer_builder::add_window_part(std::size_t index, box part) {
  enum range : std::uint8_t { earlier, last_before, inside, later };
  _answer.end_level = level_of(part.end_level);
  if (index == earlier || index == later) return;
  if (index == last_before) _answer.window.start_level = _answer.end_level;
  _answer.window.end_level = _answer.end_level;

  // A sum's start competes for the peak; a counter has no value before its first event.
  point const top{part.top.at, level_of(part.top.level)};
  bool const start_competes = _rules->levels == level_source::sum && _answer.window.begin == 0;
  bool const contested = start_competes || _answer.peak.at != no_position;
  if (contested && higher(_answer.peak, top, _rules->tied_peak) != top) return;
  _answer.peak = top;
  for (auto& live : _live_sets) {
    if (live.follows_peak) live = {.follows_peak = true, .after = top};
  }
}

void answer_builder::add_box(std::size_t index, box part) {
  if (index == 0 || index > _answer.boxes.size()) return;  // Outside the window.
  auto& whole = _answer.boxes[index - 1];
  point const top{part.top.at, level_of(part.top.level)};
  whole.top = whole.top.at == no_position ? top : higher(whole.top, top, tie::first);
  whole.end_level = level_of(part.end_level);
}

answer answer_builder::finish() && {
  for (auto& live : _live_sets) {
    sort_distinct(live.blocks);
    _answer.live_sets.push_back(
        {live.after, std::move(live.totals).sorted(), std::move(live.blocks)});
  }
  _answer.begun = std::move(_begun).sorted();
  _answer.ended = std::move(_ended).sorted();
  auto level = _answer.window.start_level;
  for (auto& each : _answer.boxes) {
    if (each.top.at == no_position) each = {{no_position, level}, level};
    level = each.end_level;
  }
  return std::move(_answer);
}

}  // namespace memprof::engine
