#include "exports/tensorflow/listings.hpp"

#include "replay/replayed_pool.hpp"
#include "replay/series.hpp"

namespace memprof::exports::tensorflow {

using namespace replay;

namespace {

constexpr std::int64_t ps_per_us = 1'000'000;

using pools_by_device = std::map<std::string, std::vector<model::pool const*>>;

bool is_first_cpu(std::string_view device) {
  return device.ends_with("CPU:0") || device.ends_with("cpu:0");
}

pools_by_device choose_devices(selected_trace const& selected, bool pools_were_chosen) {
  pools_by_device devices;
  for (auto const* pool : selected.pools) {
    devices[pool->device.empty() ? pool->name : pool->device].push_back(pool);
  }
  auto const cpu =
      std::ranges::find_if(devices, [](auto const& each) { return is_first_cpu(each.first); });
  if (pools_were_chosen || cpu == devices.end()) return devices;
  return {*cpu};
}

struct entry {
  model::event event;
  std::string node;
};

/// The rows of a device's listing, in file order.
std::vector<entry> gather(selected_trace const& selected, std::string_view device,
                          std::span<model::pool const* const> pools, std::int64_t min_bytes) {
  auto const& trace = selected.trace;
  auto const& names = trace.names;
  std::vector<entry> entries;
  for (auto const* pool : pools) {
    auto const& table = pool->allocated;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (table.size[row] < min_bytes) continue;
      entries.push_back({{.kind = table.kind[row],
                          .time = table.time[row],
                          .size = table.size[row],
                          .position = table.position[row]},
                         trace.graph
                             ? std::string{names.strings[names.sites[table.site[row]].scope]}
                             : selected.namer.site(table.site[row])});
    }
  }
  if (trace.graph && min_bytes == 0) {
    for (auto const& idle : trace.graph->idle_runs) {
      if (names.strings[idle.device] != device) continue;
      entries.push_back(
          {{.time = idle.time, .position = idle.position}, std::string{names.strings[idle.node]}});
    }
  }
  std::ranges::stable_sort(entries, {}, [](entry const& each) { return each.event.position; });
  return entries;
}

std::vector<listing_row> run_totals(selected_trace const& selected, std::vector<entry> entries) {
  if (entries.empty()) return {};
  model::event_table table{model::memory_store()};
  for (auto const& each : entries) table.append(each.event);
  auto const view = view_of(table);
  auto const answers =
      selected.run_engine(std::span{&view, 1}, {.pairs = engine::pairing::none}, {.levels = true});
  auto const& answer = answers.front();
  auto const start = table.time[answer.order.row(0)];
  std::vector<listing_row> rows;
  for (engine::position at = 0; auto const level : answer.levels) {
    auto& [event, node] = entries[answer.order.row(at++)];
    rows.push_back({(event.time - start) / ps_per_us, level,
                    opens_block(event.kind) ? event.size : -event.size, std::move(node)});
  }
  return rows;
}

/// Grappler applies an instant as a whole, so the empty tensors that come after the peak's own
/// event in that instant are live too.
std::vector<live_tensor> tensors_at_peak(selected_trace selected, replayed_pool const& peaked) {
  auto const& table = peaked.table();
  auto const& names = selected.trace.names;
  selected.pools = {peaked.pool};
  auto const instant = engine::moment::at_time(table.time[peaked.row(peaked.answer.peak.at)]);
  auto const replayed = replay_pools(selected, {.live_sets = {instant}, .list_live_blocks = true});
  std::vector<std::size_t> rows;
  for (auto const begin : replayed.front().answer.live_sets.front().blocks) {
    rows.push_back(replayed.front().row(begin));
  }
  // A node's outputs are in the table in the order of their ports.
  std::ranges::sort(rows, {}, [&](std::size_t row) {
    return std::pair{names.strings[names.sites[table.site[row]].scope], row};
  });
  std::vector<live_tensor> tensors;
  tensors.reserve(rows.size());
  for (auto const row : rows) {
    tensors.push_back(
        {std::string{names.strings[names.tensors[table.tensor[row]].op]}, table.size[row]});
  }
  return tensors;
}

}  // namespace

std::vector<device_listing> list_events(selected_trace const& selected, bool pools_were_chosen,
                                        std::int64_t min_bytes) {
  std::vector<device_listing> listings;
  for (auto const& [device, pools] : choose_devices(selected, pools_were_chosen)) {
    listings.push_back({device, run_totals(selected, gather(selected, device, pools, min_bytes))});
  }
  return listings;
}

std::vector<device_peak> find_peaks(selected_trace const& selected, bool brief) {
  if (!selected.trace.graph || !selected.trace.graph->is_graph) {
    throw input_error{"not a TensorFlow graph, which grappler's memory report needs"};
  }
  std::vector<device_peak> peaks;
  for (auto const& replayed : replay_pools(selected, {})) {
    auto& peak =
        peaks.emplace_back(device_peak{replayed.pool->device, replayed.answer.peak.level, {}});
    if (!brief && peak.bytes > 0) peak.tensors = tensors_at_peak(selected, replayed);
  }
  return peaks;
}

}  // namespace memprof::exports::tensorflow
