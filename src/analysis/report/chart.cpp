#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/curves.hpp"
#include "analysis/report/parts.hpp"

namespace memprof::analysis::report {
namespace {

/// As many as there are colours that everyone can tell apart.
constexpr std::size_t named_bands = 7;

/// The label of each site that has a block, or may have one.
std::map<model::site_id, std::string> labels_of(replayed_pool const& replayed) {
  std::map<model::site_id, std::string> labels;
  auto const add = [&](model::site_id site) {
    auto const [entry, is_new] = labels.try_emplace(site);
    if (is_new) entry->second = replayed.namer->site(site);
  };
  for (auto const& total : replayed.answer.begun) add(total.site);
  for (auto const* block : replayed.untouched) add(block->site);
  return labels;
}

/// The most that each label holds at the end of an interval of the flows, or at a live set. The
/// latter counts double, since the page lists those sites beside their colours.
std::map<std::string_view, std::int64_t> highest_holdings(
    replayed_pool const& replayed, std::map<model::site_id, std::string> const& labels) {
  using holdings = std::map<std::string_view, std::int64_t>;
  holdings lasting;
  for (auto const* block : replayed.untouched) {
    if (block->site != 0) lasting[labels.at(block->site)] += block->requested;
  }
  auto highest = lasting;
  auto const observe = [&](holdings const& held, int weight) {
    for (auto const& [label, bytes] : held) {
      highest[label] = std::max(highest[label], weight * bytes);
    }
  };
  auto const& answer = replayed.answer;
  for (auto const& live : answer.live_sets) {
    auto held = lasting;
    for (auto const& total : live.totals) held[labels.at(total.site)] += total.bytes;
    observe(held, 2);
  }
  auto held = lasting;
  auto ended = answer.ended.begin();
  for (auto begun = answer.begun.begin(); begun != answer.begun.end();) {
    auto const interval = begun->group;
    for (; begun != answer.begun.end() && begun->group == interval; ++begun) {
      held[labels.at(begun->site)] += begun->bytes;
    }
    for (; ended != answer.ended.end() && ended->group <= interval; ++ended) {
      if (ended->site != engine::older_site) held[labels.at(ended->site)] -= ended->bytes;
    }
    observe(held, 1);
  }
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
std::vector<band> site_bands(subject const& asked, replayed_pool const& replayed,
                             std::span<engine::point const> points, view_names& names) {
  auto const labels = labels_of(replayed);
  auto const shown = largest(highest_holdings(replayed, labels));
  std::vector<band> bands;
  bands.reserve(shown.size() + 2);
  for (auto const label : shown) bands.push_back({names.strings.intern(label)});
  bands.push_back({names.strings.intern("other sites"), row_kind::other});
  for (auto& each : bands) each.bytes.resize(points.size());

  std::vector<model::site_id> band_of(asked.trace.names.sites.size());
  for (auto const& [site, label] : labels) {
    band_of[site] = static_cast<model::site_id>(std::ranges::find(shown, label) - shown.begin());
  }
  for (auto const* block : replayed.untouched) {
    if (block->site != 0) bands[band_of[block->site]].bytes.front() += block->requested;
  }
  model::column<model::site_id> groups{asked.store};
  groups.resize(replayed.table().rows());
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (row % 4096 == 0) asked.store.pace();
    groups[row] = band_of[replayed.table().site[row]];
  }

  std::vector<engine::position> cuts;
  cuts.reserve(points.size());
  for (auto const point : points) cuts.push_back(point.at + 1);
  auto const flows = flows_between(asked, replayed, groups, std::move(cuts));
  auto const add = [&](engine::site_total const& total, int sign) {
    if (total.site == engine::older_site || total.group == points.size()) return;
    bands[total.site].bytes[total.group] += sign * total.bytes;
  };
  for (auto const& total : flows.begun) add(total, 1);
  for (auto const& total : flows.ended) add(total, -1);
  for (auto& [site, kind, bytes] : bands)
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bands;
}

}  // namespace

void ask_for_chart(engine::query& wanted, subject const& asked, pool_summary const& summary,
                   std::size_t points) {
  auto const boxes = static_cast<std::int64_t>(std::min<std::size_t>(points, INT32_MAX));
  bool const fits = summary.allocs + summary.frees <= boxes;
  wanted.boxes = {fits ? engine::box_plan::unit::events : engine::box_plan::unit::time, boxes};
  wanted.order = true;

  // Each interval may give a total for every site.
  constexpr std::int64_t most_totals = 1 << 21;
  auto const intervals =
      std::clamp<std::int64_t>(most_totals / asked.trace.names.sites.size(), 1, 32);
  auto const first = asked.earliest({.value = summary.first_time_ns.value_or(0)});
  auto const last = asked.earliest({.value = summary.last_time_ns.value_or(0)});
  auto& cuts = wanted.flow_cuts.emplace();
  for (std::int64_t k = 1; k < intervals; ++k)
    cuts.push_back(first + (last - first) / intervals * k);
}

stacked_chart chart_of(subject const& asked, replayed_pool const& replayed, engine::box_plan boxes,
                       view_names& names) {
  auto const& window = replayed.answer.window;
  auto points = outline_points(replayed.table(), replayed.answer, boxes, asked.store);
  points.insert(points.begin(), {window.begin - 1, window.start_level});
  stacked_chart chart;
  chart.has_every_event = boxes.by == engine::box_plan::unit::events;
  if (replayed.table().has_addresses) chart.bands = site_bands(asked, replayed, points, names);

  band unknown{names.strings.intern(replayed.unknown_origin(0).site), row_kind::unknown_origin};
  bool const has_events = window.events() > 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    auto const time = has_events ? replayed.time_ns(points[i].at) : std::nullopt;
    chart.times_ns.push_back(time.value_or(asked.start_ns()));
    auto& rest = unknown.bytes.emplace_back(replayed.bytes(points[i].level));
    for (auto const& each : chart.bands) rest -= each.bytes[i];
  }
  chart.bands.push_back(std::move(unknown));
  std::erase_if(chart.bands, [](band const& each) { return std::ranges::max(each.bytes) == 0; });

  chart.reserved = reserved_outline(asked, static_cast<std::size_t>(boxes.count));
  return chart;
}

}  // namespace memprof::analysis::report
