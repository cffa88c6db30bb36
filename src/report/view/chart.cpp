#include <numeric>
#include <tuple>

#include "engine/cuts.hpp"
#include "replay/blocks/block_changes.hpp"
#include "replay/curves/curves.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

/// As many as there are colours that everyone can tell apart.
constexpr std::size_t named_bands = 7;

/// The label of each site that has a block, or may have one.
std::map<model::site_id, std::string> labels_of(replayed_pool const& replayed) {
  auto const& table = replayed.table();
  std::vector<bool> allocates(replayed.trace->names.sites.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (row % 4096 == 0) replayed.store->pace();
    if (opens_block(table.kind[row])) allocates[table.site[row]] = true;
  }
  for (auto const* block : replayed.untouched) allocates[block->site] = true;
  std::map<model::site_id, std::string> labels;
  for (model::site_id site = 0; site < allocates.size(); ++site) {
    if (allocates[site]) labels.emplace_hint(labels.end(), site, replayed.namer->site(site));
  }
  return labels;
}

/// A few evenly spaced moments of the window, and the end of the trace.
std::vector<engine::position> probes_of(selected_trace const& selected,
                                        replayed_pool const& replayed) {
  constexpr std::int64_t most_totals = 1 << 21;  // Each moment has one for every site.
  auto const count =
      std::clamp<std::int64_t>(most_totals / selected.trace.names.sites.size(), 1, 32);
  auto const& [order, window] = std::tie(replayed.answer.order, replayed.answer.window);
  auto const time_of = [&](engine::position at) {
    return selected.earliest({.value = window.events() > 0 ? *replayed.time_ns(at) : 0});
  };
  auto const first = time_of(window.begin);
  auto const spacing = (time_of(window.end - 1) - first) / count;
  engine::cut_finder const finder{order, replayed.table().time, selected.store};
  std::vector<engine::position> probes;
  for (std::int64_t k = 1; k < count; ++k)
    probes.push_back(finder.events_before(first + spacing * k));
  probes.push_back(order.events);
  return probes;
}

/// The most that each label holds at any of `probes`, or at a listed moment. The latter counts
/// double, since the page lists those sites beside their colours.
std::map<std::string_view, std::int64_t> highest_holdings(
    replayed_pool const& replayed, std::map<model::site_id, std::string> const& labels,
    std::span<engine::live_set const* const> listed, std::span<engine::position const> probes) {
  std::vector<std::int64_t> lasting(replayed.trace->names.sites.size());
  for (auto const* block : replayed.untouched) {
    if (block->site != 0) lasting[block->site] += block->requested;
  }
  std::map<std::string_view, std::int64_t> highest;
  auto const observe = [&](std::span<std::int64_t const> by_site, int weight) {
    std::map<std::string_view, std::int64_t> held;
    for (auto const& [site, label] : labels) {
      if (by_site[site] > 0) held[label] += by_site[site];
    }
    for (auto const& [label, bytes] : held)
      highest[label] = std::max(highest[label], weight * bytes);
  };
  for (auto const* live : listed) {
    auto held = lasting;
    for (auto const& total : live->totals) held[total.site] += total.bytes;
    observe(held, 2);
  }
  auto held = lasting;
  std::size_t interval = 0;
  for_each_change(replayed, probes, [&](block_change change) {
    if (std::exchange(interval, change.interval) != change.interval) observe(held, 1);
    if (change.group != engine::older_site) held[change.group] += change.sign * change.bytes;
  });
  observe(held, 1);
  return highest;
}

std::vector<std::string_view> largest(std::map<std::string_view, std::int64_t> const& highest) {
  std::vector<std::string_view> labels;
  for (auto const& [label, bytes] : highest) {
    if (bytes > 0) labels.push_back(label);
  }
  std::ranges::stable_sort(labels, std::greater{}, [&](auto label) { return highest.at(label); });
  labels.resize(std::min(labels.size(), named_bands));
  return labels;
}

/// The named bands, and then one for all other sites.
std::vector<band> site_bands(selected_trace const& selected, replayed_pool const& replayed,
                             std::span<engine::live_set const* const> listed,
                             std::span<engine::point const> points, view_names& names) {
  auto const labels = labels_of(replayed);
  auto const shown =
      largest(highest_holdings(replayed, labels, listed, probes_of(selected, replayed)));
  std::vector<band> bands;
  bands.reserve(shown.size() + 2);
  for (auto const label : shown) bands.push_back({names.strings.intern(label)});
  bands.push_back({names.strings.intern("other sites"), row_kind::other});
  for (auto& each : bands) each.bytes.resize(points.size());

  std::vector<model::site_id> band_of(selected.trace.names.sites.size());
  for (auto const& [site, label] : labels) {
    band_of[site] = static_cast<model::site_id>(std::ranges::find(shown, label) - shown.begin());
  }
  for (auto const* block : replayed.untouched) {
    if (block->site != 0) bands[band_of[block->site]].bytes.front() += block->requested;
  }
  std::vector<engine::position> cuts;
  cuts.reserve(points.size());
  for (auto const point : points) cuts.push_back(point.at + 1);
  for_each_change(replayed, cuts, [&](block_change change) {
    if (change.group == engine::older_site) return;
    bands[band_of[change.group]].bytes[change.interval] += change.sign * change.bytes;
  });
  for (auto& [site, kind, bytes] : bands)
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bands;
}

}  // namespace

stacked_chart chart_of(selected_trace const& selected, replayed_pool const& replayed,
                       std::span<engine::live_set const* const> listed, std::size_t most_points,
                       view_names& names) {
  auto const& window = replayed.answer.window;
  auto const count = static_cast<std::int64_t>(std::min<std::size_t>(most_points, INT32_MAX));
  engine::box_plan const boxes{
      window.events() <= count ? engine::box_plan::unit::events : engine::box_plan::unit::time,
      count};
  auto points = outline_points(replayed, boxes);
  points.insert(points.begin(), {window.begin - 1, window.start_level});
  stacked_chart chart;
  chart.has_every_event = boxes.by == engine::box_plan::unit::events;
  if (replayed.table().has_addresses)
    chart.bands = site_bands(selected, replayed, listed, points, names);

  band unknown{names.strings.intern(replayed.unknown_origin(0).site), row_kind::unknown_origin};
  bool const has_events = window.events() > 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    auto const time = has_events ? replayed.time_ns(points[i].at) : std::nullopt;
    chart.times_ns.push_back(time.value_or(selected.start_ns()));
    auto& rest = unknown.bytes.emplace_back(replayed.bytes(points[i].level));
    for (auto const& each : chart.bands) rest -= each.bytes[i];
  }
  chart.bands.push_back(std::move(unknown));
  std::erase_if(chart.bands, [](band const& each) { return std::ranges::max(each.bytes) == 0; });

  chart.reserved = reserved_outline(selected, static_cast<std::size_t>(boxes.count));
  return chart;
}

}  // namespace memprof::page
