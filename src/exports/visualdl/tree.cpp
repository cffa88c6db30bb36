#include <numeric>
#include <ranges>
#include <tuple>

#include "exports/visualdl/views.hpp"

namespace memprof::exports::visualdl {
namespace {

using tree = model::paddle_tree;
using index_list = std::vector<std::size_t>;

/// Items grouped by a small key, in their given order.
class buckets {
 public:
  template <typename KeyOf>
  buckets(std::size_t keys, index_list const& items, KeyOf key_of)
      : _ends(keys + 1), _items(items.size()) {
    for (auto const item : items) ++_ends[key_of(item) + 1];
    std::partial_sum(_ends.begin(), _ends.end(), _ends.begin());
    auto next = _ends;
    for (auto const item : items) _items[next[key_of(item)]++] = item;
  }

  std::span<std::size_t const> operator[](std::size_t key) const {
    return std::span{_items}.subspan(_ends[key], _ends[key + 1] - _ends[key]);
  }

 private:
  index_list _ends;
  index_list _items;
};

/// Nodes are the spans, and after them a root for each thread.
struct forest {
  index_list spans;    ///< Those that take part, siblings in order.
  index_list parents;  ///< By span.
  index_list events;   ///< Those that take part, in their order within a node.
  index_list owners;   ///< By event.
};

index_list all_below(std::size_t count) {
  index_list all(count);
  std::iota(all.begin(), all.end(), std::size_t{0});
  return all;
}

std::size_t node_of(tree const& recorded, std::uint32_t span, std::uint32_t thread) {
  return span == tree::root ? recorded.spans.size() + thread : span;
}

forest stored_forest(tree const& recorded) {
  forest stored{all_below(recorded.spans.size()), {}, all_below(recorded.events.size()), {}};
  for (auto const& span : recorded.spans) {
    stored.parents.push_back(node_of(recorded, span.parent, span.thread));
  }
  for (auto const& event : recorded.events) {
    stored.owners.push_back(node_of(recorded, event.span, event.thread));
  }
  return stored;
}

/// One thread's events, each of which goes to the first span that asks for its time.
class unclaimed_events {
 public:
  unclaimed_events(tree const& recorded, std::span<std::size_t const> events)
      : _next{all_below(events.size() + 1)} {
    // VisualDL's comparison reverses events of equal time.
    _sorted.reserve(events.size());
    for (auto const event : events) {
      _sorted.push_back({recorded.events[event].time_ns - recorded.origin_ns, event});
    }
    std::ranges::sort(_sorted, [](timed const& a, timed const& b) {
      return std::tie(a.time, b.event) < std::tie(b.time, a.event);
    });
  }

  void give_to(std::size_t node, tree::span const& span, forest& built) {
    auto const first = std::ranges::lower_bound(_sorted, span.stated_begin, {}, &timed::time);
    for (auto at = unclaimed_from(static_cast<std::size_t>(first - _sorted.begin()));
         at < _sorted.size() && _sorted[at].time <= span.stated_end; at = unclaimed_from(at)) {
      built.events.push_back(_sorted[at].event);
      built.owners[_sorted[at].event] = node;
      _next[at] = at + 1;
    }
  }

 private:
  struct timed {
    std::int64_t time;
    std::size_t event;
  };

  std::size_t unclaimed_from(std::size_t at) {
    while (_next[at] != at) at = _next[at] = _next[_next[at]];
    return at;
  }

  std::vector<timed> _sorted;
  index_list _next;
};

/// For JSON, VisualDL ignores the order of the file, and nests by rounded times.
forest rebuilt_forest(tree const& recorded) {
  auto const& spans = recorded.spans;
  auto known = all_below(spans.size());
  std::erase_if(known, [&](std::size_t span) { return spans[span].type == tree::role::launch; });
  auto const threads = recorded.thread_ids.size();
  buckets const spans_of{threads, known, [&](std::size_t span) { return spans[span].thread; }};
  buckets const events_of{threads, all_below(recorded.events.size()),
                          [&](std::size_t event) { return recorded.events[event].thread; }};

  forest built{{}, index_list(spans.size()), {}, index_list(recorded.events.size())};
  for (std::size_t thread = 0; thread < threads; ++thread) {
    index_list sorted{spans_of[thread].begin(), spans_of[thread].end()};
    std::ranges::stable_sort(sorted, {}, [&](std::size_t span) {
      return std::pair{spans[span].stated_begin, -spans[span].stated_end};
    });
    unclaimed_events events{recorded, events_of[thread]};
    index_list open;
    auto const close_until = [&](std::int64_t time) {  // Spans close in post-order.
      for (; !open.empty() && time >= spans[open.back()].stated_end; open.pop_back()) {
        events.give_to(open.back(), spans[open.back()], built);
      }
    };
    for (auto const span : sorted) {
      close_until(spans[span].stated_begin);
      built.parents[span] = open.empty() ? spans.size() + thread : open.back();
      built.spans.push_back(span);
      open.push_back(span);
    }
    close_until(INT64_MAX);
  }
  return built;
}

}  // namespace

std::vector<counted_event> count_events(tree const& recorded) {
  auto const built = recorded.from_json ? rebuilt_forest(recorded) : stored_forest(recorded);
  auto const nodes = recorded.spans.size() + recorded.thread_ids.size();
  buckets const children{nodes, built.spans, [&](std::size_t span) { return built.parents[span]; }};
  buckets const events{nodes, built.events, [&](std::size_t event) { return built.owners[event]; }};

  std::vector<counted_event> counted;
  counted.reserve(built.events.size());
  auto const count = [&](std::size_t node, model::string_id name) {
    for (auto const index : events[node]) {
      auto const& event = recorded.events[index];
      counted.push_back({&event, event.time_ns - recorded.origin_ns, name});
    }
  };
  auto threads = all_below(recorded.thread_ids.size());
  std::ranges::sort(threads, {}, [&](std::size_t thread) { return recorded.thread_ids[thread]; });
  for (auto const thread : threads) {
    auto const outermost = children[recorded.spans.size() + thread];
    index_list waiting{outermost.begin(), outermost.end()};
    while (!waiting.empty()) {
      auto const node = waiting.back();
      waiting.pop_back();
      waiting.insert(waiting.end(), children[node].begin(), children[node].end());
      auto const& span = recorded.spans[node];
      if (span.type == tree::role::op) {
        for (auto const child : children[node]) count(child, span.name);
      }
      if (span.type != tree::role::op_inner) count(node, span.name);
    }
  }
  return counted;
}

}  // namespace memprof::exports::visualdl
