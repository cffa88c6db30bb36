#include "exports/visualdl/views.hpp"

#include <cmath>

#include "replay/series.hpp"

namespace memprof::exports::visualdl {

using namespace replay;

namespace {

/// Numbers keys from 0 as they first appear, allocated and reserved ones apart.
class first_seen {
 public:
  std::uint32_t number(std::uint64_t key, bool reserved) {
    return _keys.intern({key, reserved ? 2U : 1U}) - 1;
  }

 private:
  model::record_table<std::array<std::uint64_t, 2>, std::uint32_t> _keys;
};

/// One place's counted events as a series for the engine. Its addresses number the groups that
/// pair, and its sites the operator rows, so both sort as VisualDL first met them.
struct place_series {
  void add(counted_event const& counted) {
    auto const& event = *counted.event;
    bool const reserved = event.is_reservation();
    auto const row = rows.number(static_cast<std::uint64_t>(counted.name), reserved);
    if (row == operators.size()) operators.push_back({.name = counted.name, .reserved = reserved});
    table.append({.kind = event.kind,
                  .time = counted.time,
                  .address = groups.number(event.address, reserved),
                  .size = event.size,
                  .site = row});
    events.push_back(&counted);
  }

  model::event_table table{model::memory_store()};
  std::vector<counted_event const*> events;
  std::vector<operator_row> operators;
  first_seen groups;
  first_seen rows;
};

class filters {
 public:
  filters(model::string_table const& strings, visualdl_options const& options)
      : _options{options}, _matches(strings.size()) {
    for (std::uint32_t id = 0; id < strings.size(); ++id) {
      _matches[id] = strings[model::string_id{id}].find(options.name) != std::string_view::npos;
    }
  }

  bool keeps(model::string_id name) const { return _matches[static_cast<std::size_t>(name)]; }

  bool keeps(event_pair const& pair) const {
    auto const kb = [](std::int64_t bytes) { return static_cast<double>(bytes) / 1024; };
    auto const shown = hundredths(kb(pair.described().size)) / 100;
    return shown >= kb(_options.min_bytes) && shown <= kb(_options.max_bytes) &&
           ((pair.allocation != nullptr && keeps(pair.allocation->name)) ||
            (pair.free != nullptr && keeps(pair.free->name)));
  }

 private:
  visualdl_options const& _options;
  std::vector<bool> _matches;
};

void set_curve(place_views& views, place_series const& place, engine::ordering const& order) {
  views.curve.resize(place.events.size());
  for (engine::position at = 0; auto& point : views.curve) {
    point = *place.events[order.row(at++)];
    views.largest_event = std::max(views.largest_event, point.event->size);
    views.peak_allocated =
        std::max(views.peak_allocated, point.event->counters[model::paddle_tree::peak_allocated]);
  }
}

void set_events(place_views& views, place_series const& place, engine::answer const& paired,
                filters const& wanted) {
  // Among equal sizes, rows go group by group: the frees in time order, then what stays open.
  struct entry {
    std::int64_t bytes;
    std::uint64_t group_and_openness;
    std::size_t at;

    auto operator<=>(entry const&) const = default;
  };
  auto const& curve = views.curve;
  auto const pair_at = [&](std::size_t at) -> event_pair {
    if (opens_block(curve[at].event->kind)) return {&curve[at], nullptr};
    auto const partner = paired.partners[at];
    return {partner < 0 ? nullptr : &curve[static_cast<std::size_t>(partner)], &curve[at]};
  };
  std::vector<bool> is_closed(curve.size());
  for (auto const partner : paired.partners) {
    if (partner >= 0) is_closed[static_cast<std::size_t>(partner)] = true;
  }
  std::vector<entry> entries;
  for (std::size_t at = 0; at < curve.size(); ++at) {
    if (is_closed[at]) continue;
    auto const pair = pair_at(at);
    if (!wanted.keeps(pair)) continue;
    auto const group = place.table.address[paired.order.row(static_cast<engine::position>(at))];
    entries.push_back({pair.described().size, 2 * group + (pair.free ? 0U : 1U), at});
  }
  std::ranges::sort(entries);
  views.events.reserve(entries.size());
  for (auto const& each : entries) views.events.push_back(pair_at(each.at));
}

void set_operators(place_views& views, std::vector<operator_row> rows, engine::answer const& flows,
                   filters const& wanted) {
  for (auto const& total : flows.begun) {
    rows[total.site].allocations = total.blocks;
    rows[total.site].allocated_bytes = total.bytes;
  }
  for (auto const& total : flows.ended) {
    rows[total.site].frees = total.blocks;
    rows[total.site].freed_bytes = total.bytes;
  }
  std::erase_if(rows, [&](operator_row const& row) { return !wanted.keeps(row.name); });
  std::ranges::stable_sort(
      rows, {}, [](operator_row const& row) { return std::pair{-row.increase(), row.reserved}; });
  views.operators = std::move(rows);
}

}  // namespace

double hundredths(double value) {
  auto const scaled = value * 100;
  auto const nearest = std::rint(scaled);
  if (std::abs(scaled - nearest) != 0.5) return nearest;
  // The product may only look like a tie for having been rounded.
  auto const lost = std::fma(value, 100, -scaled);
  return lost == 0 ? nearest : scaled + std::copysign(0.5, lost);
}

std::vector<place_views> memory_views(selected_trace const& selected,
                                      visualdl_options const& options) {
  auto const& trace = selected.trace;
  if (!trace.paddle) throw input_error{"not a Paddle trace, so it has no VisualDL views"};
  auto const counted = count_events(*trace.paddle);

  std::vector<place_views> views;
  std::deque<place_series> places;
  std::unordered_map<model::string_id, place_series*> by_place;  // Null if it was not asked for.
  for (auto const& each : counted) {
    auto const [entry, is_new] = by_place.try_emplace(each.event->place);
    auto const name = trace.names.strings[each.event->place];
    if (is_new &&
        std::ranges::any_of(selected.pools, [&](auto const* pool) { return pool->name == name; })) {
      views.emplace_back().place = name;
      entry->second = &places.emplace_back();
    }
    if (entry->second) entry->second->add(each);
  }
  if (places.empty()) return views;

  std::vector<engine::series_view> series;
  series.reserve(places.size());
  for (auto const& place : places) series.push_back(view_of(place.table));
  auto const paired =
      selected.run_engine(series, {.pairs = engine::pairing::lifo}, {.partners = true});
  auto const flows = selected.run_engine(series, {engine::order_key::file, engine::pairing::none},
                                         {.flow_cuts = std::vector<std::int64_t>{}});
  filters const wanted{trace.names.strings, options};
  for (std::size_t i = 0; i < places.size(); ++i) {
    set_curve(views[i], places[i], paired[i].order);
    set_events(views[i], places[i], paired[i], wanted);
    set_operators(views[i], std::move(places[i].operators), flows[i], wanted);
  }
  return views;
}

}  // namespace memprof::exports::visualdl
