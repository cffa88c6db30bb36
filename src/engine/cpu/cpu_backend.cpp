#include "engine/cpu/cpu_backend.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "engine/cpu/hash_pairing.hpp"
#include "engine/cpu/run_sorter.hpp"
#include "engine/site_totals.hpp"
#include "model/highest.hpp"

namespace memprof::engine {
namespace {

using cpu::block;
using cpu::paired_event;

/// A function of the outcome as a table. Outcomes follow no pattern, so a branch would mispredict.
class by_outcome {
 public:
  explicit by_outcome(auto function) {
    for (std::size_t what = 0; what < _values.size(); ++what) {
      _values[what] = static_cast<std::int64_t>(function(static_cast<outcome>(what)));
    }
  }

  std::int64_t operator[](outcome what) const { return _values[static_cast<std::size_t>(what)]; }

 private:
  std::array<std::int64_t, static_cast<std::size_t>(outcome::stray) + 1> _values{};
};

/// Totals of one group in an array, since sites are numbered densely.
class dense_totals {
 public:
  void add(site_id site, std::int64_t bytes) {
    std::size_t const index = site + 1;  // `older_site` wraps to 0.
    if (index >= _amounts.size()) _amounts.resize(index + 1);
    if (_amounts[index].blocks++ == 0) _sites.push_back(site);
    _amounts[index].bytes += bytes;
  }

  void drain(std::uint32_t group, std::vector<site_total>& totals) {
    for (auto const site : _sites) {
      auto const [blocks, bytes] = std::exchange(_amounts[site + 1], {});
      totals.push_back({group, site, blocks, bytes});
    }
    _sites.clear();
  }

 private:
  struct amount {
    std::int64_t blocks = 0;
    std::int64_t bytes = 0;
  };
  std::vector<amount> _amounts;
  std::vector<site_id> _sites;
};

class cpu_stages final : public stages {
 public:
  explicit cpu_stages(model::column_store& store)
      : _pairing{store}, _paired{store}, _levels{store}, _never_ended{store} {}

  void order(std::span<std::span<std::int64_t const> const> runs,
             std::span<std::uint32_t> order) override {
    for (auto const keys : runs) {
      _sorter.sort(keys, order.first(keys.size()));
      order = order.subspan(keys.size());
    }
  }

  void load(chunk const& events, rules const& how) override {
    _chunk = events;
    _pairs = how.pairs;
    _source = how.levels;
    _offsets.assign(1, 0);
    for (auto const& part : events.segments) {
      _offsets.push_back(_offsets.back() + part.events.rows());
    }
    _paired.resize(_offsets.back());
    _levels.resize(_offsets.back());
  }

  void sort_by_address() override {}  // The hash table needs no order.

  void pair() override {
    _never_ended.resize(0);
    _never_ended_offsets.assign(1, 0);
    for_each_segment([&](segment const& part, std::size_t offset) {
      if (_chunk.first == 0) _pairing.restart();
      _pairing.pair(part.events, position_of(offset), _pairs,
                    std::span{_paired}.subspan(offset, part.events.rows()));
      if (_chunk.last) _pairing.list_open(_never_ended);
      _never_ended_offsets.push_back(_never_ended.size());
    });
  }

  std::vector<chunk_tally> sum_levels() override {
    std::vector<chunk_tally> tallies;
    for_each_segment([&](segment const& part, std::size_t offset) {
      tallies.push_back(sum_segment(part, offset));
      if (_source == level_source::counter) {
        std::ranges::copy(part.events.counter, &_levels[offset]);
      }
    });
    return tallies;
  }

  std::vector<box> boxes(edges ranges, tie winner) override {
    std::vector<box> found;
    for (std::size_t range = 0; range + 1 < ranges.size(); ++range) {
      auto const levels = std::span{_levels}.first(ranges[range + 1]).subspan(ranges[range]);
      auto const highest = model::highest(levels);
      auto const* top = winner == tie::first ? &levels.front() : &levels.back();
      while (*top != highest) top += winner == tie::first ? 1 : -1;
      found.push_back({{_chunk.first + (top - _levels.data()), highest}, levels.back()});
    }
    return found;
  }

  std::vector<live_block> live_blocks(probes after) override {
    std::vector<live_block> found;
    for_each_live(after,
                  [&](std::uint32_t probe, block live) { found.push_back({probe, live.begin}); });
    return found;
  }

  std::vector<site_total> live_totals(probes after) override {
    site_totals totals;
    for_each_live(after, [&](std::uint32_t probe, block live) {
      totals.add({probe, live.site, 1, live.size});
    });
    return std::move(totals).unsorted();
  }

  std::vector<site_total> flow_totals(edges ranges, flow which) override {
    auto const takes_part = by_outcome([which](outcome what) { return is_in_flow(what, which); });
    std::vector<site_total> totals;
    std::size_t part = 0;
    for (std::uint32_t range = 0; range + 1 < ranges.size(); ++range) {
      while (_offsets[part + 1] <= ranges[range]) ++part;
      auto const events = _chunk.segments[part].events;
      auto const offset = _offsets[part];
      auto const is_wanted = [&](paired_event const& event) { return takes_part[event.what]; };
      for_each_where(ranges[range], ranges[range + 1], is_wanted, [&](std::size_t i) {
        if (which == flow::begun) {
          _sums.add(events.site[i - offset], events.size[i - offset]);
        } else if (_paired[i].what == outcome::closed_older) {
          _sums.add(older_site, events.size[i - offset]);
        } else {
          _sums.add(_paired[i].site, _paired[i].size);
        }
      });
      _sums.drain(range, totals);
    }
    return totals;
  }

  void read_partners(std::span<position> partners) override {
    std::ranges::transform(_paired, partners.begin(), [](paired_event const& event) {
      if (event.what == outcome::closed_older) return before_trace;
      return ends_known_block(event.what) ? event.begin : no_position;
    });
  }

  void read_levels(std::span<std::int64_t> levels) override {
    std::ranges::copy(_levels, levels.begin());
  }

 private:
  position position_of(std::size_t index) const {
    return _chunk.first + static_cast<position>(index);
  }

  template <typename Visit>
  void for_each_segment(Visit visit) const {
    for (std::size_t i = 0; i < _chunk.segments.size(); ++i) visit(_chunk.segments[i], _offsets[i]);
  }

  /// Visits the events in a range for which `test` gives 1. Filtering first, into a mask, is faster
  /// than a branch that cannot be predicted.
  void for_each_where(std::size_t begin, std::size_t end, auto test, auto visit) const {
    constexpr std::size_t width = 64;
    for (; begin < end; begin += width) {
      std::uint64_t mask = 0;
      for (auto i = std::min(begin + width, end); i-- > begin;) {
        mask = 2 * mask + static_cast<std::uint64_t>(test(_paired[i]));
      }
      for (; mask != 0; mask &= mask - 1)
        visit(begin + static_cast<std::size_t>(std::countr_zero(mask)));
    }
  }

  chunk_tally sum_segment(segment const& part, std::size_t offset) {
    // A change is linear in the two sizes.
    auto const own = by_outcome([&](outcome what) { return level_change(_pairs, what, 1, 0); });
    auto const ended = by_outcome([&](outcome what) { return level_change(_pairs, what, 0, 1); });
    auto const is_opened = by_outcome([](outcome what) { return what == outcome::opened; });
    auto const is_closed = by_outcome([](outcome what) { return what == outcome::closed; });
    auto const size = part.events.size;
    auto const* const paired = &_paired[offset];
    auto* const levels = &_levels[offset];
    std::int64_t level = 0;
    std::int64_t plain_allocs = 0;
    chunk_tally counts;
    for (std::size_t i = 0; i < size.size(); ++i) {
      auto const event = paired[i];
      levels[i] = level += own[event.what] * size[i] + ended[event.what] * event.size;
      plain_allocs += is_opened[event.what];
      auto const same_size = static_cast<std::int64_t>(event.size == size[i]);
      if (is_opened[event.what] + (is_closed[event.what] & same_size) == 0) [[unlikely]] {
        counts += tally_of(event.what, size[i], event.size);
      }
    }
    counts.allocs += static_cast<std::uint32_t>(plain_allocs);

    auto const counter = part.events.counter;
    auto drift = part.counter_before;
    for (std::size_t i = 0; i < counter.size(); ++i) {
      counts.counter_mismatches += counter[i] - levels[i] != drift ? 1U : 0U;
      drift = counter[i] - levels[i];
    }
    return counts;
  }

  template <typename Visit>
  void for_each_live(probes after, Visit visit) {
    // A block is live at the last few of the probes that precede its end.
    auto const report = [&](block live, std::size_t probes_before_end) {
      for (auto probe = probes_before_end; probe > 0 && after[probe - 1] >= live.begin; --probe) {
        visit(static_cast<std::uint32_t>(probe - 1), live);
      }
    };
    auto const ends_block = by_outcome(ends_known_block);
    auto const spans_probes = [&, last = after.back()](paired_event const& event) {
      return ends_block[event.what] & static_cast<std::int64_t>(event.begin <= last);
    };
    auto const first =
        static_cast<std::size_t>(std::max<position>(after.front() - _chunk.first, 0));
    std::size_t passed = 0;
    for_each_where(first, _paired.size(), spans_probes, [&](std::size_t i) {
      while (passed < after.size() && after[passed] < position_of(i)) ++passed;
      report({_paired[i].begin, _paired[i].size, _paired[i].site}, passed);
    });
    for (std::size_t part = 0; part < _chunk.segments.size(); ++part) {
      auto const beyond = std::ranges::lower_bound(after, position_of(_offsets[part + 1]));
      for (auto i = _never_ended_offsets[part]; i < _never_ended_offsets[part + 1]; ++i) {
        report(_never_ended[i], static_cast<std::size_t>(beyond - after.begin()));
      }
    }
  }

  cpu::run_sorter _sorter;
  cpu::hash_pairing _pairing;
  chunk _chunk;
  pairing _pairs{};
  level_source _source{};
  std::vector<std::size_t> _offsets;
  model::column<paired_event> _paired;
  model::column<std::int64_t> _levels;
  model::column<block> _never_ended;
  std::vector<std::size_t> _never_ended_offsets;

  dense_totals _sums;
};

class hashing_backend final : public backend {
 public:
  std::string_view name() const override { return "cpu"; }
  bool batches_series() const override { return false; }
  std::unique_ptr<stages> make_stages(host_resources const& host) const override {
    return std::make_unique<cpu_stages>(*host.store);
  }

 private:
  /// Small enough that a chunk stays in cache from stage to stage.
  event_limits own_limits() const override { return {.chunk = std::size_t{1} << 16}; }
};

}  // namespace

backend const& cpu_backend() {
  static hashing_backend const instance;
  return instance;
}

}  // namespace memprof::engine
