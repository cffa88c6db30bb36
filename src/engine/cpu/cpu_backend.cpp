#include "engine/cpu/cpu_backend.hpp"

#include <algorithm>
#include <deque>
#include <optional>

#include "engine/cpu/block_totals.hpp"
#include "engine/cpu/level_sums.hpp"
#include "engine/cpu/run_sorter.hpp"
#include "model/stage_clock.hpp"

namespace memprof::engine {
namespace {

/// One segment of a chunk, with what its series carries from chunk to chunk.
struct segment_state {
  explicit segment_state(model::column_store& store) : paired{store}, levels{store} {
    shards.emplace_back(store);
  }

  std::size_t end() const { return offset + paired.size(); }

  std::size_t offset = 0;  ///< In the chunk.
  std::int64_t counter_before = 0;
  std::vector<cpu::hash_pairing> shards;
  model::column<cpu::paired_event> paired;
  cpu::level_sums levels;
  cpu::paired_piece piece;
};

class cpu_stages final : public stages {
 public:
  cpu_stages(model::column_store& store, cpu_division division)
      : _store{store}, _division{division} {}

  std::size_t longest_run() const override { return _division.slice; }

  void order(std::span<std::span<std::int64_t const> const> runs,
             std::span<std::uint32_t> order) override {
    std::vector<std::size_t> offsets{0};
    offsets.reserve(runs.size() + 1);
    for (auto const keys : runs) offsets.push_back(offsets.back() + keys.size());
    model::timed_stage const shared;
    model::on_free_threads(runs.size(), [&](std::size_t i) {
      cpu::run_sorter{}.sort(runs[i], order.subspan(offsets[i], runs[i].size()));
    });
  }

  void load(chunk const& events, rules const& how) override {
    _rules = {.pairs = how.pairs, .levels = how.levels};
    _is_long = events.first > 0 || !events.last;
    if (events.first == 0) _segments.clear();
    for (std::size_t i = 0, offset = 0; i < events.segments.size(); ++i) {
      auto const& given = events.segments[i];
      auto const rows = given.events.rows();
      auto& state = events.first == 0 ? _segments.emplace_back(_store) : continue_series();
      state.offset = offset;
      state.counter_before = given.counter_before;
      state.paired.resize(rows);
      state.piece = {
          .events = given.events,
          .first = events.first + static_cast<position>(offset),
          .paired = state.paired,
          .left_open = std::span{state.shards}.first(events.last ? state.shards.size() : 0),
          .slice = std::max(_division.slice, model::count_slices(rows, _division.parts))};
      offset += rows;
    }
  }

  void sort_by_address() override {}  // The hash tables need no order.

  void pair() override {
    for (auto& state : _segments) {
      std::optional<model::timed_stage> shared;
      if (_is_long && has_many_addresses(state)) shared.emplace();
      model::on_free_threads(state.shards.size(), [&](std::size_t i) {
        state.shards[i].pair(state.piece.events, state.piece.first, _rules.pairs, state.paired);
      });
      if (state.shards.size() == 1) continue;
      auto const deliver = [&](std::size_t begin, std::size_t end) {
        for (auto const& each : state.shards) each.deliver(begin, end, state.paired);
      };
      model::for_each_slice(state.paired.size(), deliver, state.piece.slice);
    }
  }

  std::vector<chunk_tally> sum_levels() override {
    std::vector<chunk_tally> tallies;
    for_each_segment([&](segment_state& state) {
      tallies.push_back(state.levels.sum(state.piece, _rules, state.counter_before));
    });
    return tallies;
  }

  std::vector<box> boxes(edges ranges, tie winner) override {
    std::vector<box> found;
    auto state = _segments.begin();
    for (std::size_t range = 0; range + 1 < ranges.size(); ++range) {
      while (state->end() <= ranges[range]) ++state;
      found.push_back(state->levels.box_of(ranges[range] - state->offset,
                                           ranges[range + 1] - state->offset, winner));
      found.back().top.at += state->piece.first;
    }
    return found;
  }

  std::vector<live_block> live_blocks(probes after) override {
    std::vector<live_block> found;
    for_each_segment([&](segment_state const& state) {
      cpu::block_totals::list_live(state.piece, after, found);
    });
    return found;
  }

  std::vector<site_total> live_totals(probes after) override {
    std::vector<site_total> found;
    for_each_segment(
        [&](segment_state const& state) { _totals.total_live(state.piece, after, found); });
    return found;
  }

  flows flow_totals(edges ranges) override {
    flows found;
    for_each_segment([&](segment_state const& state) {
      auto const first = std::ranges::lower_bound(ranges, state.offset);
      _totals.total_flows(state.piece, {first, std::ranges::upper_bound(ranges, state.end())},
                          static_cast<std::uint32_t>(first - ranges.begin()), found);
    });
    return found;
  }

  void read_partners(std::span<position> partners) override {
    auto const partner_of = [](cpu::paired_event const& event) {
      // No branch, which could not be predicted.
      auto const known = -static_cast<position>(ends_known_block(event.what));
      return (event.begin & known) |
             ((event.what == outcome::closed_older ? before_trace : no_position) & ~known);
    };
    for_each_segment([&](segment_state const& state) {
      auto const read_slice = [&](std::size_t begin, std::size_t end) {
        std::ranges::transform(state.piece.paired.subspan(begin, end - begin),
                               &partners[state.offset + begin], partner_of);
      };
      model::for_each_slice(state.paired.size(), read_slice, state.piece.slice);
    });
  }

  void read_levels(std::span<std::int64_t> levels) override {
    for_each_segment(
        [&](segment_state const& state) { state.levels.read(levels.subspan(state.offset)); });
  }

 private:
  bool has_many_addresses(segment_state const& state) const {
    return state.shards.size() > 1 || state.shards.front().addresses() > _division.unsharded;
  }

  /// The only segment, which goes on.
  segment_state& continue_series() {
    auto& state = _segments.front();
    if (state.shards.size() == _division.parts || !has_many_addresses(state)) return state;
    auto const whole = std::move(state.shards.front());
    auto const count = static_cast<std::uint32_t>(_division.parts);
    state.shards.clear();
    for (std::uint32_t i = 0; i < count; ++i)
      state.shards.emplace_back(whole, cpu::shard{i, count});
    return state;
  }

  void for_each_segment(auto visit) {
    // With one thread a chunk is one slice, but more would share a long series.
    std::optional<model::timed_stage> shared;
    if (_is_long) shared.emplace();
    std::ranges::for_each(_segments, visit);
  }

  model::column_store& _store;
  cpu_division _division;
  rules _rules;
  bool _is_long = false;
  std::deque<segment_state> _segments;
  cpu::block_totals _totals;
};

class hashing_backend final : public backend {
 public:
  explicit hashing_backend(cpu_division division) : _division{division} {}

  std::string_view name() const override { return "cpu"; }
  bool batches_series() const override { return false; }
  std::unique_ptr<stages> make_stages(host_resources const& host) const override {
    return std::make_unique<cpu_stages>(
        *host.store, cpu_division{_division.slice, parts(), _division.unsharded});
  }

 private:
  /// Each shard looks at every address, so more would gain little.
  static constexpr std::size_t most_parts = 16;

  std::size_t parts() const {
    return _division.parts > 0 ? _division.parts : std::min(model::available_threads(), most_parts);
  }
  event_limits own_limits() const override { return {.chunk = _division.slice * parts()}; }

  cpu_division _division;
};

}  // namespace

std::unique_ptr<backend> make_cpu_backend(cpu_division division) {
  return std::make_unique<hashing_backend>(division);
}

backend const& cpu_backend() {
  static hashing_backend const instance{{}};
  return instance;
}

}  // namespace memprof::engine
