#include "readers/xplane/event_graph.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <unordered_set>

#include "io/side_task.hpp"
#include "model/limits.hpp"
#include "model/number_hash.hpp"
#include "model/sort.hpp"

namespace memprof::readers::xplane {
namespace {

/// Calls `visit` on each run of consecutive items with an equal key.
template <typename T, typename Key, typename Visit>
void for_each_run(std::span<T> items, Key key, Visit visit) {
  for (auto begin = items.begin(); begin != items.end();) {
    auto const end =
        std::find_if(begin, items.end(), [&](T& item) { return key(item) != key(*begin); });
    visit(std::span<T>{begin, end});
    begin = end;
  }
}

/// On all threads.
template <typename T>
void keep_if(model::column<T>& items, auto is_wanted) {
  std::vector<std::span<T>> kept(model::count_slices(items.size()));
  model::for_each_slice(items.size(), [&](std::size_t begin, std::size_t end) {
    auto count = begin;
    for (auto i = begin; i < end; ++i) {  // Without a branch, which could not be predicted.
      auto const item = items[i];
      items[count] = item;
      count += is_wanted(item) ? 1U : 0U;
    }
    kept[begin / model::rows_per_slice] = std::span{items}.first(count).subspan(begin);
  });
  std::size_t count = 0;
  for (auto const part : kept) {
    std::memmove(&items[count], part.data(), part.size_bytes());
    count += part.size();
  }
  items.resize(count);
}

bool is_only_a_link(link_details const& links) {
  return links.role == event_role::other && links.root_level <= 0;
}

bool names_an_iteration(link_details const& links, event_role role) {
  return links.role == role && links.stats.has(stat_role::run_id) &&
         links.stats.has(stat_role::iteration);
}

bool names_an_input_run(link_details const& links) {
  return links.role == event_role::input_pipeline && links.stats.has(stat_role::run_id);
}

/// Of two that start together, the longer comes first.
bool starts_before(model::span const& a, model::span const& b) {
  return std::pair{a.begin, b.end} < std::pair{b.begin, a.end};
}

}  // namespace

/// Each node's neighbours, stored back to back.
class event_graph::adjacency {
 public:
  adjacency(std::size_t nodes, model::column<edge> const& edges, node_id edge::* from,
            node_id edge::* to)
      : _starts{edges.store()}, _neighbours{edges.store()} {
    _starts.assign(nodes + 2, 0);
    _neighbours.resize(edges.size());
    for (auto const& each : edges) ++_starts[each.*from + 2];
    std::partial_sum(_starts.begin(), _starts.end(), _starts.begin());
    for (auto const& each : edges) _neighbours[_starts[each.*from + 1]++] = each.*to;
  }

  /// Calls `enter` on all that can be reached from `start`, going on only where it returns true.
  template <typename Enter>
  void walk(node_id start, Enter enter) const {
    std::vector<node_id> waiting{start};
    while (!waiting.empty()) {
      auto const node = waiting.back();
      waiting.pop_back();
      for (auto i = _starts[node]; i < _starts[node + 1]; ++i) {
        if (enter(_neighbours[i])) waiting.push_back(_neighbours[i]);
      }
    }
  }

  /// Gives `start`'s label to its descendants, stopping at those that have one.
  template <typename Label>
  void spread(node_id start, model::column<Label>& labels, Label none) const {
    walk(start, [&](node_id node) {
      if (labels[node] != none) return false;
      labels[node] = labels[start];
      return true;
    });
  }

 private:
  model::column<std::uint32_t> _starts;
  model::column<node_id> _neighbours;
};

event_graph::places event_graph::count(std::span<link_details const> links) {
  places counts{.nodes = links.size()};
  for (auto const& each : links) {
    counts.producers += each.stats.produces() ? 1U : 0U;
    counts.consumers += each.stats.consumes() ? 1U : 0U;
    if (is_only_a_link(each)) continue;
    counts.iterators += names_an_iteration(each, event_role::iterator) ? 1U : 0U;
    counts.executors += names_an_iteration(each, event_role::executor) ? 1U : 0U;
    counts.markers += each.root_level > 0 ? 1U : 0U;
    counts.input_runs += names_an_input_run(each) ? 1U : 0U;
  }
  return counts;
}

event_graph::places event_graph::make_room(places const& counts, bool has_functions,
                                           shared_trace& shared) {
  model::limits::objects.enforce(_parents.size() + counts.nodes);
  _budget.allow_for(counts.nodes);
  if (has_functions) shared.add_rows(_functions, _parents.size(), counts.nodes);
  shared.add_rows(_is_kept, counts.nodes);
  return {
      shared.add_rows(_parents, counts.nodes),        shared.add_rows(_producers, counts.producers),
      shared.add_rows(_consumers, counts.consumers),  shared.add_rows(_iterators, counts.iterators),
      shared.add_rows(_executors, counts.executors),  shared.add_rows(_markers, counts.markers),
      shared.add_rows(_input_runs, counts.input_runs)};
}

event_graph::writer::writer(event_graph& graph, places const& room, bool has_functions)
    : _graph{graph}, _first{room.nodes}, _next{room}, _has_functions{has_functions} {}

void event_graph::writer::add(model::span const& span, link_details const& links, node_id parent,
                              model::string_id function) {
  auto const node = static_cast<node_id>(_next.nodes++);
  auto const stats = links.stats;
  _graph._parents[node] = parent;
  _graph._is_kept[node] = !is_only_a_link(links) || (stats.produces() && stats.consumes());
  keep(parent);
  if (_has_functions) _graph._functions.storage()[node] = function;
  if (stats.produces()) _graph._producers[_next.producers++] = {links.produced, node};
  if (stats.consumes()) _graph._consumers[_next.consumers++] = {links.consumed, node};
  if (is_only_a_link(links)) return;

  root const as_root{
      node, stats.has(stat_role::run_id), {links.run, links.iteration}, links.root_level, span};
  if (links.root_level > 0) _graph._markers[_next.markers++] = as_root;
  if (names_an_input_run(links)) _graph._input_runs[_next.input_runs++] = links.run;
  if (names_an_iteration(links, event_role::executor))
    _graph._executors[_next.executors++] = as_root;
  if (names_an_iteration(links, event_role::iterator))
    _graph._iterators[_next.iterators++] = {as_root.key, node};
}

bool event_graph::is_input_run(std::int64_t run) const {
  return std::ranges::binary_search(_input_runs, run);
}

/// Thread pools give each task a context whose consumer leads nowhere. A Bloom filter of the
/// others saves sorting those.
void event_graph::drop_idle_contexts() {
  auto const kept = static_cast<std::size_t>(std::ranges::count(_is_kept, true));
  model::column<std::uint32_t> filter{_store};
  filter.assign(std::bit_ceil(std::min(kept, _consumers.size())), 0);
  auto const place_of = [&, hash = model::number_hash{}](context key) {
    auto const mixed = hash(static_cast<std::uint64_t>(key.first) * 0x9E3779B97F4A7C15 +
                            static_cast<std::uint64_t>(key.second));
    return std::pair{&filter[mixed >> 20 & (filter.size() - 1)],
                     1U << (mixed >> 59) | 1U << (mixed >> 54 & 31)};
  };
  model::for_each_slice(_consumers.size(), [&](std::size_t begin, std::size_t end) {
    for (auto const& consumer : std::span{_consumers}.first(end).subspan(begin)) {
      if (!_is_kept[consumer.node]) continue;
      auto const [word, bits] = place_of(consumer.key);
      std::atomic_ref{*word}.fetch_or(bits, std::memory_order_relaxed);
    }
  });
  for (auto* const nodes : {&_producers, &_consumers}) {
    keep_if(*nodes, [&](keyed_node const& each) {
      auto const [word, bits] = place_of(each.key);
      return (*word & bits) == bits;
    });
  }
}

void event_graph::link_contexts() {
  constexpr std::size_t too_common = 64;
  auto const sort = [](auto& nodes) { model::stable_sort(nodes, {}, &keyed_node::key); };
  sort(_producers);
  sort(_consumers);
  auto* next = _consumers.begin();
  for_each_run(std::span{_producers}, std::mem_fn(&keyed_node::key), [&](auto producers) {
    auto const key = producers.front().key;
    auto* const first = std::find_if(next, _consumers.end(), [&](auto& c) { return c.key >= key; });
    next = std::find_if(first, _consumers.end(), [&](auto& c) { return c.key != key; });
    std::span const consumers{first, next};
    if (producers.size() >= too_common && consumers.size() >= too_common) return;
    for (auto const& producer : producers) {
      _is_kept[producer.node] = true;
      for (auto const& consumer : consumers) _edges.push_back({producer.node, consumer.node});
    }
  });
}

void event_graph::link_iterators() {
  for (auto const& iterator : _iterators) {
    auto const executors = std::ranges::equal_range(_executors, iterator.key, {}, &root::key);
    if (!executors.empty()) _edges.push_back({executors.back().node, iterator.node});
  }
}

void event_graph::link_nested() {
  for (node_id node = 0; node < _parents.size(); ++node) {
    if (_is_kept[node] && _parents[node] != no_node) _edges.push_back({_parents[node], node});
  }
}

std::vector<event_graph::root const*> event_graph::link_loop_iterations() {
  std::vector<root const*> roots;
  auto const run_of = [](root const& executor) { return executor.key.first; };
  for_each_run(std::span{_executors}, run_of, [&](auto run) {
    bool const loops = run.front().key.second != 0 || run.back().key.second != 0;
    if (!loops || is_input_run(run_of(run.front()))) return;
    for_each_run(run, std::mem_fn(&root::key), [&](auto iteration) {
      auto const& first = *std::ranges::min_element(iteration, starts_before, &root::span);
      roots.push_back(&first);
      for (auto const& other : iteration) {
        if (other.node != first.node) _edges.push_back({first.node, other.node});
      }
    });
  });
  std::ranges::stable_sort(roots, starts_before, &root::span);
  return roots;
}

std::vector<event_graph::root const*> event_graph::marked_roots() const {
  std::vector<root const*> roots;
  for (auto const& marker : _markers) {
    if (!marker.has_run || !is_input_run(marker.key.first)) roots.push_back(&marker);
  }
  std::ranges::stable_sort(roots, [](root const* a, root const* b) {
    return a->level != b->level ? a->level > b->level : starts_before(a->span, b->span);
  });
  return roots;
}

bool event_graph::has_ancestor_of_its_level(root const& marker, adjacency const& parents) {
  bool found = false;
  std::unordered_set<node_id> seen{marker.node};
  parents.walk(marker.node, [&](node_id ancestor) {
    _budget.spend(1);
    if (found || !seen.insert(ancestor).second) return false;
    auto const marks = std::ranges::equal_range(_markers, ancestor, {}, &root::node);
    found = !marks.empty() && marks.front().level == marker.level;
    return true;
  });
  return found;
}

model::column<model::string_id> event_graph::spread_functions(adjacency const& children) const {
  model::column<model::string_id> functions{_store};
  if (_functions.empty()) return functions;
  functions.assign(_parents.size(), model::string_id::empty);
  std::ranges::copy(_functions.stored(), functions.begin());
  for (node_id node = 0; node < _parents.size(); ++node) {
    if (_functions[node] != model::string_id::empty) {
      children.spread(node, functions, model::string_id::empty);
    }
  }
  return functions;
}

inheritance event_graph::resolve(std::vector<model::thread> const& threads, bool number_steps) && {
  for (auto* const roots : {&_executors, &_markers}) {
    for (auto& each : *roots) {
      each.span.begin += threads[each.span.thread].origin;
      each.span.end += threads[each.span.thread].origin;
    }
  }
  model::stable_sort(_input_runs);
  // Their order matters only to iterators and loops.
  if (!_iterators.empty() ||
      std::ranges::any_of(_executors, [](root const& each) { return each.key.second != 0; })) {
    model::stable_sort(_executors, {}, &root::key);
  }
  drop_idle_contexts();
  link_contexts();
  _producers = model::column<keyed_node>{_store};
  _consumers = model::column<keyed_node>{_store};
  link_iterators();
  link_nested();
  // If there are loops, their iterations are the only steps.
  auto roots = number_steps ? link_loop_iterations() : std::vector<root const*>{};
  bool const by_markers = number_steps && roots.empty();
  if (by_markers) roots = marked_roots();

  model::limits::objects.enforce(_edges.size());
  std::optional<adjacency> parents;
  io::side_task finding_parents;
  if (by_markers)
    finding_parents.start(
        [&] { parents.emplace(_parents.size(), _edges, &edge::child, &edge::parent); });
  adjacency const children{_parents.size(), _edges, &edge::parent, &edge::child};
  inheritance result{model::column<std::uint32_t>{_store}, spread_functions(children), {}};
  result.steps.assign(_parents.size(), inheritance::no_step);
  finding_parents.wait();
  for (auto const* const start : roots) {
    bool const numbered = result.steps[start->node] != inheritance::no_step;
    if (by_markers && (numbered || has_ancestor_of_its_level(*start, *parents))) continue;
    auto const step = static_cast<std::uint32_t>(result.step_roots.size());
    result.step_roots.emplace_back(start->span).step = step;
    if (numbered) continue;  // An inner loop's iteration uses up its number all the same.
    result.steps[start->node] = step;
    children.spread(start->node, result.steps, inheritance::no_step);
  }
  return result;
}

}  // namespace memprof::readers::xplane
