#include <tuple>

#include "replay/curves/curves.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

/// The state after the event `at`, until just before `where`.
struct stop {
  engine::position at = 0;
  place where;
  bool is_failure = false;

  auto key() const { return std::tie(at, where); }
};

std::vector<engine::position> sampled_positions(replayed_pool const& replayed, std::size_t most) {
  using enum engine::box_plan::unit;
  std::vector<engine::position> found;
  auto const boxes = static_cast<std::int64_t>(std::clamp<std::size_t>(most / 2, 1, INT32_MAX));
  for (auto const unit : {time, events}) {
    for (auto const each : outline_points(replayed, {unit, boxes})) found.push_back(each.at);
  }
  return found;
}

/// The end is a point of its own only if segments come or go after the last event.
stop stop_of(replayed_pool const& replayed, listed_moment const& moment) {
  auto const at = moment.live->after.at;
  if (moment.kind != moment_kind::end) return {at, moment.where, moment.kind != moment_kind::peak};
  std::array const places{place_after(replayed, at), moment.where};
  auto const rows = rows_before(replayed.pool->reserved, places);
  return {at, rows[0] == rows[1] ? places[0] : places[1]};
}

}  // namespace

point_range chosen_points::during(block_life const& life, std::size_t from) const {
  auto const first_after = [&](engine::position at, std::size_t least) {
    if (least == points.size() || points[least].events > at) return least;
    auto const rest = std::span{points}.subspan(least);
    return least + static_cast<std::size_t>(std::ranges::upper_bound(rest, at, {}, &point::events) -
                                            rest.begin());
  };
  auto const begin = first_after(life.begin, from);
  return {begin, first_after(life.end, begin)};
}

chosen_points points_of(selected_trace const& selected, replayed_pool const& replayed,
                        std::span<listed_moment const> listed, std::size_t most) {
  auto const& window = replayed.answer.window;
  chosen_points chosen;
  chosen.has_every_event = std::cmp_less_equal(window.events(), most);
  std::vector<stop> stops;
  auto const add = [&](engine::position at) { stops.push_back({at, place_after(replayed, at)}); };
  add(window.begin - 1);
  if (chosen.has_every_event) {
    for (auto at = window.begin; at < window.end; ++at) add(at);
  } else {
    std::ranges::for_each(sampled_positions(replayed, most), add);
    add(window.end - 1);
  }
  for (auto const& moment : listed) stops.push_back(stop_of(replayed, moment));
  std::ranges::stable_sort(stops, {}, &stop::key);
  auto const repeats = std::ranges::unique(stops, {}, &stop::key);
  stops.erase(repeats.begin(), repeats.end());

  auto time_ns = INT64_MIN;
  for (auto const& [at, where, is_failure] : stops) {
    auto const of_event = window.events() > 0 ? replayed.time_ns(at) : std::nullopt;
    time_ns = std::max(time_ns, is_failure ? selected.trace.clock_ns(where.first)
                                           : of_event.value_or(selected.start_ns()));
    auto const level = at < 0 ? 0 : replayed.answer.levels[static_cast<std::size_t>(at)];
    chosen.points.push_back(
        {at + 1, time_ns, replayed.bytes(level), replayed.purpose().phase_at(at)});
    chosen.places.push_back(where);
  }
  for (auto const& moment : listed) {
    auto const wanted = stop_of(replayed, moment);
    chosen.listed.push_back(static_cast<std::size_t>(
        std::ranges::lower_bound(stops, wanted.key(), {}, &stop::key) - stops.begin()));
  }
  return chosen;
}

}  // namespace memprof::page
