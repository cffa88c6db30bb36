#include "readers/paddle/nesting.hpp"

#include <numeric>
#include <utility>
#include <vector>

#include "model/sort.hpp"

namespace memprof::readers::paddle {
namespace {

/// `ts` is rounded down to this.
constexpr std::int64_t tick_ns = 1000;

bool may_hold(extent span, std::int64_t time) {
  auto const float_error = (span.end - span.begin) >> 22;
  return time >= span.begin && time <= span.end + float_error + tick_ns;
}

class nester {
 public:
  nester(tree& recorded, std::span<extent const> extents)
      : _recorded{recorded}, _extents{extents} {}

  void run() {
    auto all = items_by_thread();
    model::stable_sort(all, [this](item const& a, item const& b) { return comes_before(a, b); });
    std::vector<item const*> open;
    for (auto const& next : all) {
      while (!open.empty() && !holds(*open.back(), next)) open.pop_back();
      auto const parent =
          open.empty() ? tree::root : static_cast<std::uint32_t>(open.back()->index);
      if (next.is_span) {
        _recorded.spans[next.index].parent = parent;
        open.push_back(&next);
      } else {
        _recorded.events[next.index].span = parent;
      }
    }
  }

 private:
  /// A span, or a memory event that is not where the order of the file puts it.
  struct item {
    std::uint32_t thread;
    bool is_span;
    std::int64_t begin;
    std::size_t index;
  };

  void for_each_item(auto visit) const {
    for (std::size_t index = 0; index < _extents.size(); ++index) {
      visit(item{_recorded.spans[index].thread, true, _extents[index].begin, index});
    }
    // Only a file that was filtered, reordered or damaged has any of these.
    for (std::size_t index = 0; index < _recorded.events.size(); ++index) {
      auto const& event = _recorded.events[index];
      if (event.span == tree::root || may_hold(_extents[event.span], event.time_ns)) continue;
      visit(item{event.thread, false, event.time_ns, index});
    }
  }

  /// So that the sort has far less to move.
  model::column<item> items_by_thread() const {
    std::vector<std::size_t> places(_recorded.thread_ids.size());
    for_each_item([&](item const& next) { ++places[next.thread]; });
    model::column<item> all{_recorded.spans.store()};
    all.resize(std::reduce(places.begin(), places.end()));
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for_each_item([&](item const& next) { all[places[next.thread]++] = next; });
    return all;
  }

  std::int64_t end_of(item const& each) const {
    return each.is_span ? _extents[each.index].end : each.begin;
  }

  bool comes_before(item const& a, item const& b) const {
    if (a.thread != b.thread) return a.thread < b.thread;
    if (a.begin != b.begin) return a.begin < b.begin;
    auto const stated_begin = [this](item const& each) {
      return each.is_span ? _recorded.spans[each.index].stated_begin : INT64_MAX;
    };
    return std::pair{stated_begin(a), end_of(b)} < std::pair{stated_begin(b), end_of(a)};
  }

  /// Rounding keeps the order of stated times, but in a long trace it merges them. `ts` and `dur`
  /// then decide; as either end may be a microsecond off, by the middle.
  bool holds(item const& outer, item const& inner) const {
    if (outer.thread != inner.thread) return false;
    if (inner.is_span) {
      auto const stated_end = _recorded.spans[outer.index].stated_end;
      if (_recorded.spans[inner.index].stated_begin < stated_end) return true;
      if (_recorded.spans[inner.index].stated_end > stated_end) return false;
    }
    return std::midpoint(inner.begin, end_of(inner)) <= end_of(outer);
  }

  tree& _recorded;
  std::span<extent const> _extents;
};

}  // namespace

void nest(tree& recorded, std::span<extent const> extents) { nester{recorded, extents}.run(); }

}  // namespace memprof::readers::paddle
