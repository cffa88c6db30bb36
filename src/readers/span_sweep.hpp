#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/limits.hpp"
#include "model/sort.hpp"

namespace memprof::readers {

template <typename Label>
struct labelled_span {
  std::int64_t begin;
  std::int64_t end;
  Label label;
};

/// Goes through one thread's time, and finds the spans around each moment.
/// A span contains both its ends. The innermost is the latest to begin, then the shortest.
template <typename Label, typename Summary>
class span_sweep {
 public:
  /// `spans` are as `sort_spans` leaves them.
  explicit span_sweep(std::span<labelled_span<Label> const> spans = {})
      : _unread{spans}, _all{spans.size()} {
    _budget.allow_for(_all);
  }

  /// Times must never decrease.
  /// @throws input_error if very many spans overlap without nesting
  void move_to(std::int64_t time) {
    for (; !_unread.empty() && _unread.front().begin <= time; _unread = _unread.subspan(1)) {
      auto const& next = _unread.front();

      if (next.end < time) continue;
      // With a coarse clock, a span can end at the instant that its sibling begins.
      while (!_open.empty() && _open.back().span->end <= next.begin &&
             _open.back().span->end < next.end) {
        _open.pop_back();
      }
      _folded = std::min(_folded, _open.size());
      open(next);
    }
    if (!_open.empty() && _open.back().earliest_end < time) close_before(time);
  }

  /// Moves there, and folds the spans around `time` from the outermost in, with
  /// `Summary enter(Summary, Label)`. Folds are kept and reused.
  Summary around(std::int64_t time, auto enter) {
    move_to(time);
    for (; _folded < _open.size(); ++_folded) {
      _open[_folded].fold =
          enter(_folded == 0 ? Summary{} : _open[_folded - 1].fold, _open[_folded].span->label);
    }
    return _open.empty() ? Summary{} : _open.back().fold;
  }

  std::size_t depth() const { return _open.size(); }

  /// One that goes on from here by itself, and has spent nothing.
  span_sweep fork() const {
    span_sweep copy;
    copy._unread = _unread;
    copy._all = _all;
    copy._open = _open;
    copy._budget.allow_for(_all);
    return copy;
  }

  /// Counts what a fork has spent, so that all of them together keep to the limit.
  /// @throws input_error
  void pay_for(span_sweep const& fork) { spend(fork._spent); }

 private:
  struct open_span {
    labelled_span<Label> const* span;
    std::int64_t earliest_end;  ///< Of this span and all around it.
    Summary fold{};
  };

  void spend(std::uint64_t steps) {
    _budget.spend(steps);
    _spent += steps;
  }

  void open(labelled_span<Label> const& span) {
    _open.push_back(
        {&span, _open.empty() ? span.end : std::min(span.end, _open.back().earliest_end)});
  }

  /// Spans that outlast one around them stay open.
  void close_before(std::int64_t time) {
    auto kept = static_cast<std::size_t>(
        std::ranges::partition_point(
            _open, [time](open_span const& each) { return each.earliest_end >= time; }) -
        _open.begin());
    _folded = std::min(_folded, kept);
    spend(_open.size() - kept);
    for (auto const& each : std::span{_open}.subspan(kept)) {
      auto const* const span = each.span;
      if (span->end < time) continue;
      _open[kept] = {span,
                     kept == 0 ? span->end : std::min(span->end, _open[kept - 1].earliest_end)};
      ++kept;
    }
    _open.resize(kept);
  }

  std::span<labelled_span<Label> const> _unread;
  std::size_t _all;  ///< How many spans there were at first.
  std::uint64_t _spent = 0;
  std::vector<open_span> _open;
  std::size_t _folded = 0;  ///< How many of those, from the outermost.
  model::rework_budget _budget;
};

template <typename Label>
void sort_spans(model::column<labelled_span<Label>>& spans) {
  model::stable_sort(spans, [](auto const& a, auto const& b) {
    return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
  });
}

}  // namespace memprof::readers
