#include "tests/engine/oracle.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace memprof::test {
namespace {

using namespace engine;

struct event {
  std::size_t row = 0;
  bool is_alloc = false;
  std::int64_t clock = 0;
  std::uint64_t address = 0;
  std::int64_t size = 0;
  site_id site = 0;

  bool begins_block = false;
  position partner = no_position;
  position ended_by = INT64_MAX;
  std::int64_t change = 0;
  std::int64_t level = 0;
};

using total_map =
    std::map<std::pair<std::uint32_t, site_id>, std::pair<std::int64_t, std::int64_t>>;

void add(total_map& totals, std::size_t group, site_id site, std::int64_t bytes) {
  auto& total = totals[{static_cast<std::uint32_t>(group), site}];
  total = {total.first + 1, total.second + bytes};
}

std::vector<site_total> listed(total_map const& totals) {
  std::vector<site_total> list;
  for (auto const& [key, sum] : totals) {
    list.push_back({key.first, key.second, sum.first, sum.second});
  }
  return list;
}

class naive_replay {
 public:
  naive_replay(series_view const& series, std::size_t index, rules const& how) : _how{how} {
    auto const& columns = series.events;
    for (std::size_t row = 0; row < columns.rows(); ++row) {
      if (how.filter && !how.filter(index, row)) continue;
      _events.push_back(
          {row, columns.kind[row] == event_kind::alloc,
           how.order == order_key::thread_clock ? series.thread_time[row] : series.time[row],
           columns.address[row], columns.size[row], columns.site[row]});
    }
    if (how.order != order_key::file) {
      std::ranges::stable_sort(_events, {}, [&](event const& e) {
        return std::pair{e.clock, how.order == order_key::time_then_frees && e.is_alloc};
      });
    }
    for (position at = 0; at < count(); ++at) pair(at);
    sum(columns.counter);
  }

  answer result(query const& wanted) && {
    _answer.order.events = count();
    for (auto const& e : _events) {
      _answer.order.rows.push_back(static_cast<std::int64_t>(e.row));
      if (wanted.partners) _answer.partners.push_back(e.partner);
      if (wanted.levels) _answer.levels.push_back(e.level);
    }
    find_peak(wanted.window);
    for (auto const when : wanted.live_sets) {
      _answer.live_sets.push_back(live_after(last_event_before(when), wanted.list_live_blocks));
    }
    if (wanted.flow_cuts) total_flows(*wanted.flow_cuts);
    if (wanted.boxes.count > 0 && _answer.window.events() > 0) fill_boxes(wanted.boxes);
    return std::move(_answer);
  }

 private:
  position count() const { return std::ssize(_events); }
  event& get(position at) { return _events[static_cast<std::size_t>(at)]; }

  void end_block(position at, std::vector<position>& open) {
    get(at).partner = open.back();
    get(open.back()).ended_by = at;
    open.pop_back();
  }

  void pair(position at) {
    auto& e = get(at);
    auto& counts = _answer.counts;
    counts.allocs += e.is_alloc ? 1 : 0;
    if (_how.pairs == pairing::none) {
      e.begins_block = e.is_alloc;
      e.change = e.is_alloc ? e.size : -e.size;
      return;
    }
    bool const is_first = !_open.contains(e.address);
    auto& open = _open[e.address];
    bool const last_wins = _how.pairs == pairing::last_wins;
    if (e.is_alloc) {
      allocate(at, open);
    } else if (!open.empty()) {
      end_block(at, open);
      e.change = last_wins ? -e.size : -get(e.partner).size;
      counts.size_mismatches += e.size != get(e.partner).size ? 1 : 0;
    } else if (is_first) {
      e.partner = before_trace;
      e.change = last_wins ? 0 : -e.size;
      ++counts.older_frees;
      counts.older_bytes += e.size;
    } else {
      ++counts.stray_frees;
    }
  }

  void allocate(position at, std::vector<position>& open) {
    auto& e = get(at);
    if (!open.empty() && _how.pairs != pairing::lifo) {
      ++_answer.counts.allocs_at_open_address;
      if (_how.pairs == pairing::first_wins) return;
      end_block(at, open);
      if (_how.pairs == pairing::replace) e.change = -get(e.partner).size;
    }
    e.begins_block = true;
    e.change += e.size;
    open.push_back(at);
  }

  void sum(std::span<std::int64_t const> counter) {
    std::int64_t total = 0;
    bool const summed = _how.levels == level_source::sum;
    for (position at = 0; at < count(); ++at) {
      auto& e = get(at);
      total += e.change;
      _answer.end_level = e.level = summed ? total : counter[e.row];
      if (counter.empty()) continue;
      if (at == 0) {
        _answer.counter_start = counter[e.row] - e.change;
      } else if (counter[get(at - 1).row] + e.change != counter[e.row]) {
        ++_answer.counts.counter_mismatches;
      }
    }
  }

  void find_peak(time_range range) {
    auto const level_after = [&](position at) { return at < 0 ? 0 : get(at).level; };
    auto& window = _answer.window;
    window.begin =
        std::ranges::count_if(_events, [&](event const& e) { return e.clock < range.from; });
    window.end = window.begin + std::ranges::count_if(_events, [&](event const& e) {
                   return range.contains(e.clock);
                 });
    window.start_level = level_after(window.begin - 1);
    window.end_level = level_after(window.end - 1);
    auto& peak = _answer.peak = {window.begin - 1, window.start_level};
    for (auto at = window.begin; at < window.end; ++at) {
      auto const level = get(at).level;
      bool const wins_tie = _how.tied_peak == tie::last && level == peak.level;
      if (level > peak.level || wins_tie || (at == 0 && _how.levels != level_source::sum))
        peak = {at, level};
    }
  }

  position last_event_before(moment when) const {
    if (when.what == moment::kind::peak) return _answer.peak.at;
    if (when.what == moment::kind::after_events) return std::min(when.value, count()) - 1;
    return std::ranges::count_if(_events, [&](event const& e) { return e.clock <= when.value; }) -
           1;
  }

  live_set live_after(position last, bool with_blocks) {
    live_set live{{last, last < 0 ? 0 : get(last).level}, {}, {}};
    total_map totals;
    for (position at = 0; at <= last && _how.pairs != pairing::none; ++at) {
      if (!get(at).begins_block || get(at).ended_by <= last) continue;
      add(totals, 0, get(at).site, get(at).size);
      if (with_blocks) live.blocks.push_back(at);
    }
    live.totals = listed(totals);
    return live;
  }

  void total_flows(std::vector<std::int64_t> const& cuts) {
    total_map begun;
    total_map ended;
    for (auto const& e : _events) {
      auto const interval = static_cast<std::size_t>(
          std::ranges::count_if(cuts, [&](auto cut) { return cut <= e.clock; }));
      if (e.begins_block) add(begun, interval, e.site, e.size);
      if (e.partner >= 0) add(ended, interval, get(e.partner).site, get(e.partner).size);
      if (e.partner == before_trace) add(ended, interval, older_site, e.size);
      if (_how.pairs == pairing::none && !e.is_alloc) add(ended, interval, e.site, e.size);
    }
    _answer.begun = listed(begun);
    _answer.ended = listed(ended);
  }

  void fill_boxes(box_plan plan) {
    auto const shown =
        std::span{_events}.subspan(static_cast<std::size_t>(_answer.window.begin),
                                   static_cast<std::size_t>(_answer.window.events()));
    std::vector<std::int64_t> widths;
    if (plan.by == box_plan::unit::events) {
      widths.resize(static_cast<std::size_t>(std::min(plan.count, std::ssize(shown))));
      for (std::size_t i = 0; i < shown.size(); ++i) {
        ++widths[widths.size() - 1 - i % widths.size()];
      }
    } else {
      widths.resize(static_cast<std::size_t>(plan.count));
      auto const first = shown.front().clock;
      auto const length = shown.back().clock - first + 1;
      for (auto const& e : shown) {
        ++widths[static_cast<std::size_t>((e.clock - first) * plan.count / length)];
      }
    }
    position at = _answer.window.begin;
    for (auto const width : widths) {
      point top{no_position, at == 0 ? 0 : get(at - 1).level};
      for (auto const end = at + width; at < end; ++at) {
        if (top.at == no_position || get(at).level > top.level) top = {at, get(at).level};
      }
      _answer.boxes.push_back({top, get(at - 1).level});
    }
  }

  rules const& _how;
  std::vector<event> _events;
  std::map<std::uint64_t, std::vector<position>> _open;
  answer _answer;
};

}  // namespace

answer oracle(series_view const& series, std::size_t index, rules const& how, query const& wanted) {
  return naive_replay{series, index, how}.result(wanted);
}

}  // namespace memprof::test
