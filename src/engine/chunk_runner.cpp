#include "engine/chunk_runner.hpp"

#include <algorithm>
#include <array>

#include "engine/chunking.hpp"
#include "model/stage_clock.hpp"

namespace memprof::engine {

void chunk_runner::run(std::span<piece> pieces) {
  _host.pace();
  for (auto& part : pieces) part.counter_before = counter_before(part);
  _pieces = pieces;
  _ordered.with_chunk(pieces, [this] { run_stages(); });
}

std::int64_t chunk_runner::counter_before(piece const& part) {
  auto const counter = builder(part).series().events.counter;
  if (part.begin == 0 || counter.empty()) return builder(part).counter_start();
  auto const row = _ordered.rows_at(std::array{series_position{part.series, part.begin - 1}});
  return counter[static_cast<std::size_t>(row.front())];
}

void chunk_runner::run_stages() {
  _device.sort_by_address();
  _device.lap(stage::sort_by_address);
  _device.pair();
  _device.lap(stage::pair);
  auto const tallies = _device.sum_levels();
  _device.lap(stage::live_bytes);
  find_peaks(tallies);
  find_probed_levels();
  find_live_sets();
  find_flows();
  find_boxes();
  read_columns();
}

template <typename CutsOf>
chunk_runner::tiling chunk_runner::tile(CutsOf cuts_of) const {
  tiling ranges;
  for (auto const& part : _pieces) {
    cuts const& between = cuts_of(builder(part));
    auto next = between.begin();
    for (position at = part.begin; at < part.end();) {
      next = std::upper_bound(next, between.end(), at);
      at = next == between.end() ? part.end() : std::min(*next, part.end());
      ranges.edges.push_back(part.offset + static_cast<std::uint32_t>(at - part.begin));
      ranges.owners.push_back({&part, static_cast<std::size_t>(next - between.begin())});
    }
  }
  return ranges;
}

void chunk_runner::find_peaks(std::span<chunk_tally const> tallies) {
  for (std::size_t i = 0; i < _pieces.size(); ++i) builder(_pieces[i]).begin_piece(tallies[i]);
  auto const ranges = tile([](answer_builder const& s) -> cuts const& { return s.window_edges(); });
  auto boxes = _device.boxes(ranges.edges, _rules.tied_peak);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    auto const [part, index] = ranges.owners[i];
    boxes[i].top.at -= shift(*part);
    builder(*part).add_window_part(index, boxes[i]);
  }
  _device.lap(stage::peak);
}

void chunk_runner::find_probed_levels() {
  auto const is_fixed = [](moment when) { return when.what != moment::kind::peak; };
  if (std::ranges::none_of(_wanted.live_sets, is_fixed)) return;
  auto const ranges = tile([](answer_builder& series) {
    cuts after_probes;
    for (auto const& live : series.live_sets()) after_probes.push_back(live.after.at + 1);
    std::ranges::sort(after_probes);
    return after_probes;
  });
  auto const boxes = _device.boxes(ranges.edges, tie::first);
  for (auto const& part : _pieces) {
    for (auto& live : builder(part).live_sets()) {
      if (live.after.at < part.begin || live.after.at >= part.end()) continue;
      auto const index = part.offset + static_cast<std::uint32_t>(live.after.at - part.begin);
      auto const range = std::ranges::upper_bound(ranges.edges, index) - ranges.edges.begin() - 1;
      live.after.level = builder(part).level_of(boxes[static_cast<std::size_t>(range)].end_level);
    }
  }
}

void chunk_runner::find_live_sets() {
  if (_rules.pairs == pairing::none) return;
  struct target {
    position at;
    open_live_set* live;
    position shift;
  };
  std::vector<target> targets;
  for (auto const& part : _pieces) {
    for (auto& live : builder(part).live_sets()) {
      if (live.after.at == no_position || live.after.at >= part.end()) continue;
      targets.push_back({live.after.at + shift(part), &live, shift(part)});
    }
  }
  if (targets.empty()) return;
  std::ranges::sort(targets, {}, &target::at);
  std::vector<position> after(targets.size());
  std::ranges::transform(targets, after.begin(), &target::at);

  if (_wanted.list_live_blocks) {
    for (auto const block : _device.live_blocks(after)) {
      auto const& owner = targets[static_cast<std::size_t>(block.probe)];
      owner.live->blocks.push_back(block.begin - owner.shift);
    }
  }
  for (auto const total : _device.live_totals(after)) {
    targets[total.group].live->totals.add({0, total.site, total.blocks, total.bytes});
  }
  _device.lap(stage::live_set);
}

void chunk_runner::find_flows() {
  if (!_wanted.flow_cuts) return;
  auto const ranges = tile([](answer_builder const& s) -> cuts const& { return s.flow_edges(); });
  auto found = _device.flow_totals(ranges.edges);
  for (auto const which : {flow::begun, flow::ended}) {
    for (auto total : found[which]) {
      auto const [part, interval] = ranges.owners[total.group];
      total.group = static_cast<std::uint32_t>(interval);
      builder(*part).flows(which).add(total);
    }
  }
  _device.lap(stage::totals);
}

void chunk_runner::find_boxes() {
  if (_wanted.boxes.count <= 0) return;
  auto const ranges = tile([](answer_builder const& s) -> cuts const& { return s.box_edges(); });
  auto boxes = _device.boxes(ranges.edges, tie::first);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    auto const [part, index] = ranges.owners[i];
    boxes[i].top.at -= shift(*part);
    builder(*part).add_box(index, boxes[i]);
  }
  _device.lap(stage::boxes);
}

void chunk_runner::read_columns() {
  if (!_wanted.partners && !_wanted.levels) return;
  // A piece that has the chunk to itself is read straight into its place.
  auto const destination = [&](auto column_of) {
    auto const& first = _pieces.front();
    if (_pieces.size() == 1) {
      return std::invoke(column_of, builder(first))
          .subspan(static_cast<std::size_t>(first.begin), first.length);
    }
    _per_event.resize(events_in(_pieces));
    return std::span{_per_event};
  };
  auto const deliver = [&](std::span<std::int64_t const> read, piece const& part,
                           std::span<std::int64_t> column, auto convert) {
    model::timed_stage const shared;
    _host.for_each_slice(
        part.length, model::rows_per_slice, [&](std::size_t begin, std::size_t end) {
          std::ranges::transform(read.subspan(part.offset + begin, end - begin),
                                 &column[static_cast<std::size_t>(part.begin) + begin], convert);
        });
  };
  if (_wanted.partners) {
    auto const read = destination(&answer_builder::partners);
    _device.read_partners(read);
    for (auto const& part : _pieces) {
      deliver(read, part, builder(part).partners(),
              [&](position begin) { return begin < 0 ? begin : begin - shift(part); });
    }
  }
  if (_wanted.levels) {
    auto const read = destination(&answer_builder::levels);
    _device.read_levels(read);
    for (auto const& part : _pieces) {
      deliver(read, part, builder(part).levels(),
              [&series = builder(part)](std::int64_t level) { return series.level_of(level); });
    }
  }
  _device.lap(stage::transfer);
}

}  // namespace memprof::engine
