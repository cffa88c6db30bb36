#include "kernels/cuda_stages.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/stages.hpp"

namespace memprof::cuda {

using engine::event_columns;
using engine::stage;

device_buffer<std::int64_t> cuda_stages::send_keys(
    std::span<std::span<std::int64_t const> const> runs) {
  std::vector<transfer_channel::part> parts;
  std::size_t count = 0;
  for (auto const run : runs) {
    parts.push_back({run.data(), run.size_bytes()});
    count += run.size();
  }
  device_buffer<std::int64_t> keys{count, _stream};
  _channel.send(keys.data(), parts, _host);
  return keys;
}

void cuda_stages::send_events(std::span<event_columns const> sources, device_rows const& rows,
                              std::size_t first, device_buffer<std::int64_t> const& counter) {
  auto const send = [&](auto* target, auto column_of) {
    std::vector<transfer_channel::part> parts;
    parts.reserve(sources.size());
    for (auto const& each : sources) {
      auto const column = each.*column_of;
      parts.push_back({column.empty() ? nullptr : column.data(), each.rows() * sizeof(*target)});
    }
    _channel.send(target, parts, _host);
  };
  send(rows.kind.data() + first, &event_columns::kind);
  if (rows.address.size() > 0) send(rows.address.data() + first, &event_columns::address);
  send(rows.size.data() + first, &event_columns::size);
  send(rows.site.data() + first, &event_columns::site);
  if (counter.size() > 0) send(counter.data(), &event_columns::counter);
}

template <typename T>
void cuda_stages::fetch(device_buffer<T> const& source, std::span<T> target) {
  _channel.fetch(source.data(), target.size_bytes(), _host,
                 [&](std::size_t offset, std::span<std::byte const> bytes) {
                   std::memcpy(&target[offset / sizeof(T)], bytes.data(), bytes.size());
                 });
}

void cuda_stages::order(std::span<std::span<std::int64_t const> const> runs,
                        std::span<std::uint32_t> order) {
  lap(stage::order);
  auto const keys = send_keys(runs);
  lap(stage::transfer);
  std::vector<std::uint32_t> edges{0};
  for (auto const run : runs)
    edges.push_back(edges.back() + static_cast<std::uint32_t>(run.size()));
  auto const sorted = order_runs(keys, {edges, _stream}, _stream);
  lap(stage::order);
  fetch(sorted, order);
  lap(stage::transfer);
}

void cuda_stages::begin_chunk(chunk_layout const& layout, engine::rules const& how) {
  bool const continues = layout.first > 0 && how.pairs != engine::pairing::none;
  auto carried = continues ? make_carry(_chunk) : carry{};
  _chunk = {};
  _sites = 0;
  auto const rows = carried.begin.size() + layout.edges.back();
  if (rows > max_rows) {
    throw device_memory_error{"too many open addresses for one chunk on the device"};
  }

  _source = how.levels;
  _chunk.stream = _stream;
  _chunk.pairs = how.pairs;
  _chunk.first = layout.first;
  _chunk.last = layout.last;
  _chunk.carried = static_cast<std::uint32_t>(carried.begin.size());
  _chunk.events = layout.edges.back();
  _chunk.carried_begin = std::move(carried.begin);
  _chunk.segments = {layout.edges, _stream};
  _chunk.segment_counters = {layout.counters, _stream};
  _chunk.rows = {rows, how.pairs, _stream};
  _chunk.rows.copy_front(carried.rows);
  if (std::ranges::any_of(layout.counters, &segment_counter::recorded)) {
    _chunk.counter = {_chunk.events, _stream};
  }
  lap(stage::pair);
}

void cuda_stages::load(engine::chunk const& events, engine::rules const& how) {
  chunk_layout layout{events.first, events.last};
  std::vector<event_columns> sources;
  for (auto const& [columns, counter_before] : events.segments) {
    layout.add_segment(columns.rows(), {counter_before, !columns.counter.empty()});
    sources.push_back(columns);
  }
  begin_chunk(layout, how);
  send_events(sources, _chunk.rows, _chunk.carried, _chunk.counter);
}

void cuda_stages::sort_by_address() {
  if (_chunk.pairs != engine::pairing::none) cuda::sort_by_address(_chunk);
}

void cuda_stages::pair() { cuda::pair(_chunk); }

std::vector<engine::chunk_tally> cuda_stages::sum_levels() {
  return cuda::sum_levels(_chunk, _source);
}

std::vector<engine::box> cuda_stages::boxes(engine::edges ranges, engine::tie winner) {
  return find_boxes(_chunk, ranges, winner);
}

std::vector<engine::live_block> cuda_stages::live_blocks(engine::probes after) {
  return find_live_blocks(_chunk, after);
}

std::vector<engine::site_total> cuda_stages::live_totals(engine::probes after) {
  return find_live_totals(_chunk, sites(), after);
}

engine::flows cuda_stages::flow_totals(engine::edges ranges) {
  return {find_flow_totals(_chunk, sites(), ranges, engine::flow::begun),
          find_flow_totals(_chunk, sites(), ranges, engine::flow::ended)};
}

void cuda_stages::read_partners(std::span<position> partners) {
  fetch(partner_positions(_chunk), partners);
}

void cuda_stages::read_levels(std::span<std::int64_t> levels) { fetch(_chunk.levels, levels); }

std::size_t cuda_stages::sites() {
  if (_sites == 0) _sites = count_sites(_chunk);
  return _sites;
}

}  // namespace memprof::cuda
