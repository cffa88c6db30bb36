#include "engine/cpu/level_sums.hpp"

#include <algorithm>

#include "model/highest.hpp"
#include "model/parallel.hpp"

namespace memprof::engine::cpu {

void level_sums::sum_group(paired_piece const& piece, rules const& how, std::size_t index,
                           std::int64_t counter_before, chunk_tally& counts) {
  auto const own = piece;  // In registers.
  auto const begin = index * _group_events;
  auto const end = std::min(begin + _group_events, _levels.size());
  auto* const levels = _levels.data();
  std::int64_t level = 0;
  auto top = INT64_MIN;
  std::uint32_t usual_allocs = 0;
  for (auto i = begin; i < end; ++i) {
    auto const size = own.events.size[i];
    auto const& event = own.paired[i];
    if (!own.is_usual(i)) [[unlikely]] {
      levels[i] = level += level_change(how.pairs, event.what, size, event.size);
      top = std::max(top, level);
      counts += tally_of(event.what, size, event.size);
      continue;
    }
    auto const opens = event.what == outcome::opened ? 1U : 0U;
    level += size * (2 * std::int64_t{opens} - 1);
    usual_allocs += opens;
    levels[i] = level;
    top = std::max(top, level);
  }
  counts.allocs += usual_allocs;
  _groups[index].top = top;

  auto const counter = own.events.counter;
  if (counter.empty()) return;
  auto const start = begin == 0 ? counter_before : counter[begin - 1];
  std::int64_t any_drift = 0;
  for (auto i = begin; i < end; ++i) any_drift |= (counter[i] - levels[i]) ^ start;
  for (auto [i, drift] = std::pair{begin, start}; any_drift != 0 && i < end; ++i) {
    counts.counter_mismatches += counter[i] - levels[i] != drift ? 1U : 0U;
    drift = counter[i] - levels[i];
  }
  if (how.levels == level_source::counter) {
    std::ranges::copy(counter.subspan(begin, end - begin), &levels[begin]);
    _groups[index].top = model::highest(counter.subspan(begin, end - begin));
  }
}

chunk_tally level_sums::sum(paired_piece const& piece, rules const& how,
                            std::int64_t counter_before) {
  _group_events = std::min<std::size_t>(piece.slice, 256);
  _groups_per_slice = piece.slice / _group_events;
  _levels.resize(piece.paired.size());
  _groups.resize(model::count_slices(_levels.size(), _group_events));
  std::vector<chunk_tally> tallies(model::count_slices(_groups.size(), _groups_per_slice));
  auto const sum_slice = [&](std::size_t begin, std::size_t end) {
    chunk_tally counts;
    for (auto i = begin; i < end; ++i) sum_group(piece, how, i, counter_before, counts);
    tallies[begin / _groups_per_slice] = counts;
  };
  model::for_each_slice(_groups.size(), sum_slice, _groups_per_slice);

  std::int64_t base = 0;
  for (std::size_t i = 0; i < _groups.size(); ++i) {
    _groups[i].base = base;
    if (how.levels == level_source::sum) base += levels_in(i, 0, _levels.size()).back();
  }
  chunk_tally all;
  for (auto const& each : tallies) all += each;
  return all;
}

std::span<std::int64_t const> level_sums::levels_in(std::size_t index, std::size_t begin,
                                                    std::size_t end) const {
  return std::span{_levels}
      .first(std::min(end, (index + 1) * _group_events))
      .subspan(std::max(begin, index * _group_events));
}

box level_sums::box_of(std::size_t begin, std::size_t end, tie winner) const {
  auto const last = (end - 1) / _group_events;
  point best{no_position, INT64_MIN};  // At a group.
  for (auto index = begin / _group_events; index <= last; ++index) {
    auto const levels = levels_in(index, begin, end);
    auto const top = levels.size() == _group_events ? _groups[index].top : model::highest(levels);
    best = higher(best, {static_cast<position>(index), _groups[index].base + top}, winner);
  }
  auto const index = static_cast<std::size_t>(best.at);
  auto const levels = levels_in(index, begin, end);
  auto const* top = winner == tie::first ? &levels.front() : &levels.back();
  while (_groups[index].base + *top != best.level) top += winner == tie::first ? 1 : -1;
  return {{top - _levels.data(), best.level}, _groups[last].base + _levels[end - 1]};
}

void level_sums::read(std::span<std::int64_t> levels) const {
  auto const read_slice = [&](std::size_t begin, std::size_t end) {
    for (auto index = begin; index < end; ++index) {
      std::ranges::transform(levels_in(index, 0, _levels.size()), &levels[index * _group_events],
                             [base = _groups[index].base](auto level) { return base + level; });
    }
  };
  model::for_each_slice(_groups.size(), read_slice, _groups_per_slice);
}

}  // namespace memprof::engine::cpu
