#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/limits.hpp"
#include "model/sort.hpp"

namespace memprof::readers {

/// One thread's spans, in any order, and a sweep that finds those around a time.
/// A span contains both its ends. The innermost is the latest to begin, then the shortest.
template <typename Label, typename Summary>
class enclosing_spans {
 public:
  explicit enclosing_spans(model::column_store& store) : _spans{store} {}

  void add(std::int64_t begin, std::int64_t end, Label label) {
    _spans.append_unset() = {begin, end, label};
    _budget.allow_for(1);
  }

  /// The spans around `time`, folded from the outermost in with `Summary enter(Summary, Label)`.
  /// Call it after the last `add`, with times that never decrease. Folds are kept and reused.
  /// @throws input_error if very many spans overlap without nesting
  template <typename Enter>
  Summary around(std::int64_t time, Enter enter) {
    if (!std::exchange(_sweeping, true)) sort();
    for (; _next < _spans.size() && _spans[_next].begin <= time; ++_next) {
      auto const& next = _spans[_next];
      if (next.end < time) continue;
      // With a coarse clock, a span can end at the instant that its sibling begins.
      while (!_open.empty() && _open.back().span.end <= next.begin &&
             _open.back().span.end < next.end) {
        _open.pop_back();
      }
      _folded.resize(std::min(_folded.size(), _open.size()));
      open(next);
    }
    if (!_open.empty() && _open.back().earliest_end < time) close_before(time);

    while (_folded.size() < _open.size()) {
      _folded.push_back(
          enter(_folded.empty() ? Summary{} : _folded.back(), _open[_folded.size()].span.label));
    }
    return _folded.empty() ? Summary{} : _folded.back();
  }

  /// Starts the sweep again.
  void rewind() {
    _next = 0;
    _open.clear();
    _folded.clear();
    _budget = {};
    _budget.allow_for(_spans.size());
  }

 private:
  struct entry {
    std::int64_t begin;
    std::int64_t end;
    Label label;
  };

  struct open_entry {
    entry span;
    std::int64_t earliest_end;  ///< Of this span and all around it.
  };

  void open(entry span) {
    _open.push_back(
        {span, _open.empty() ? span.end : std::min(span.end, _open.back().earliest_end)});
  }

  /// Spans that outlast one around them are opened again.
  void close_before(std::int64_t time) {
    auto const first_ended = std::ranges::partition_point(
        _open, [time](open_entry const& each) { return each.earliest_end >= time; });
    _inner.assign(first_ended, _open.end());
    _open.erase(first_ended, _open.end());
    _folded.resize(std::min(_folded.size(), _open.size()));
    _budget.spend(_inner.size());
    for (auto const& each : _inner) {
      if (each.span.end >= time) open(each.span);
    }
  }

  void sort() {
    auto const outer_first = [](entry const& a, entry const& b) {
      return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
    };
    model::stable_sort(_spans, outer_first);
  }

  model::column<entry> _spans;
  bool _sweeping = false;
  std::size_t _next = 0;
  std::vector<open_entry> _open;
  std::vector<open_entry> _inner;
  model::rework_budget _budget;
  std::vector<Summary> _folded;  ///< For the outermost of `_open`.
};

}  // namespace memprof::readers
