#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/sort.hpp"

namespace memprof::readers {

/// One thread's spans, in any order, and a sweep that finds those around a time.
/// A span contains both its ends. The innermost is the latest to begin, then the shortest.
template <typename Label, typename Summary>
class enclosing_spans {
 public:
  explicit enclosing_spans(model::column_store& store) : _spans{store} {}

  void add(std::int64_t begin, std::int64_t end, Label label) {
    _spans.push_back({begin, end, label});
  }

  /// The spans around `time`, folded from the outermost in with `Summary enter(Summary, Label)`.
  /// Call it after the last `add`, with times that never decrease. Folds are kept and reused.
  template <typename Enter>
  Summary around(std::int64_t time, Enter enter) {
    if (!std::exchange(_sweeping, true)) sort();
    for (; _next < _spans.size() && _spans[_next].begin <= time; ++_next) {
      auto const& next = _spans[_next];
      if (next.end < time) continue;
      // With a coarse clock, a span can end at the instant that its sibling begins.
      while (!_open.empty() && _open.back().end <= next.begin && _open.back().end < next.end) {
        _open.pop_back();
      }
      _folded.resize(std::min(_folded.size(), _open.size()));
      _open.push_back(next);
    }
    auto const has_ended = [time](entry const& open) { return open.end < time; };
    auto const first_ended = std::ranges::find_if(_open, has_ended);
    _folded.resize(std::min(_folded.size(), static_cast<std::size_t>(first_ended - _open.begin())));
    _open.erase(std::remove_if(first_ended, _open.end(), has_ended), _open.end());

    while (_folded.size() < _open.size()) {
      _folded.push_back(
          enter(_folded.empty() ? Summary{} : _folded.back(), _open[_folded.size()].label));
    }
    return _folded.empty() ? Summary{} : _folded.back();
  }

  /// Starts the sweep again.
  void rewind() {
    _next = 0;
    _open.clear();
    _folded.clear();
  }

 private:
  struct entry {
    std::int64_t begin;
    std::int64_t end;
    Label label;
  };

  void sort() {
    auto const outer_first = [](entry const& a, entry const& b) {
      return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
    };
    model::stable_sort(_spans, outer_first);
  }

  model::column<entry> _spans;
  bool _sweeping = false;
  std::size_t _next = 0;
  std::vector<entry> _open;
  std::vector<Summary> _folded;  ///< For the outermost of `_open`.
};

}  // namespace memprof::readers
