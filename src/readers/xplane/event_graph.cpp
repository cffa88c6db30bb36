#include "readers/xplane/event_graph.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "model/limits.hpp"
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
  model::column<std::size_t> _starts;
  model::column<node_id> _neighbours;
};

node_id event_graph::add(model::span const& span, event_role role, link_details const& links,
                         node_id parent, model::string_id function) {
  model::limits::objects.enforce(_spans.size() + 1);
  _budget.allow_for(1);
  auto const node = static_cast<node_id>(_spans.size());
  _spans.push_back(span);
  _levels.push_back(links.root_level);
  _functions.push_back(function);
  if (parent != no_node) _edges.push_back({parent, node});
  if (links.produces) _producers.push_back({*links.produces, node});
  if (links.consumes) _consumers.push_back({*links.consumes, node});
  if (links.root_level > 0) _markers.push_back({node, links.run});
  if (links.run && role == event_role::input_pipeline) _input_runs.insert(*links.run);
  if (links.run && links.iteration) {
    if (role == event_role::executor) _executors.push_back({{*links.run, *links.iteration}, node});
    if (role == event_role::iterator) _iterators.push_back({{*links.run, *links.iteration}, node});
  }
  return node;
}

void event_graph::link_contexts() {
  constexpr std::size_t too_common = 64;
  auto const sort = [](auto& nodes) { model::stable_sort(nodes, {}, &keyed_node::key); };
  tbb::parallel_invoke([&] { sort(_producers); }, [&] { sort(_consumers); });
  auto* next = _consumers.begin();
  for_each_run(std::span{_producers}, std::mem_fn(&keyed_node::key), [&](auto producers) {
    auto const key = producers.front().key;
    auto* const first = std::find_if(next, _consumers.end(), [&](auto& c) { return c.key >= key; });
    next = std::find_if(first, _consumers.end(), [&](auto& c) { return c.key != key; });
    std::span const consumers{first, next};
    if (producers.size() >= too_common && consumers.size() >= too_common) return;
    for (auto const& producer : producers) {
      for (auto const& consumer : consumers) _edges.push_back({producer.node, consumer.node});
    }
  });
}

void event_graph::link_iterators() {
  for (auto const& iterator : _iterators) {
    auto const executors = std::ranges::equal_range(_executors, iterator.key, {}, &keyed_node::key);
    if (!executors.empty()) _edges.push_back({executors.back().node, iterator.node});
  }
}

bool event_graph::starts_before(node_id a, node_id b) const {
  // Of two that start together, the longer comes first.
  return std::pair{_spans[a].begin, _spans[b].end} < std::pair{_spans[b].begin, _spans[a].end};
}

std::vector<node_id> event_graph::link_loop_iterations() {
  auto const earlier = [this](node_id a, node_id b) { return starts_before(a, b); };
  std::vector<node_id> roots;
  auto const run_of = [](keyed_node const& executor) { return executor.key.first; };
  for_each_run(std::span{_executors}, run_of, [&](auto run) {
    bool const loops = run.front().key.second != 0 || run.back().key.second != 0;
    if (!loops || _input_runs.contains(run_of(run.front()))) return;
    for_each_run(run, std::mem_fn(&keyed_node::key), [&](auto iteration) {
      auto const root = std::ranges::min(iteration, earlier, &keyed_node::node).node;
      roots.push_back(root);
      for (auto const& other : iteration) {
        if (other.node != root) _edges.push_back({root, other.node});
      }
    });
  });
  std::ranges::stable_sort(roots, earlier);
  return roots;
}

std::vector<node_id> event_graph::marked_roots() const {
  std::vector<node_id> roots;
  for (auto const& [node, run] : _markers) {
    if (!run || !_input_runs.contains(*run)) roots.push_back(node);
  }
  std::ranges::stable_sort(roots, [this](node_id a, node_id b) {
    return _levels[a] != _levels[b] ? _levels[a] > _levels[b] : starts_before(a, b);
  });
  return roots;
}

bool event_graph::has_ancestor_of_its_level(node_id root, adjacency const& parents) {
  bool found = false;
  std::unordered_set<node_id> seen{root};
  parents.walk(root, [&](node_id ancestor) {
    _budget.spend(1);
    if (found || !seen.insert(ancestor).second) return false;
    found = _levels[ancestor] == _levels[root];
    return true;
  });
  return found;
}

inheritance event_graph::resolve(std::vector<model::thread> const& threads, bool number_steps) && {
  for (auto& span : _spans) {
    span.begin += threads[span.thread].origin;
    span.end += threads[span.thread].origin;
  }
  model::stable_sort(_executors, {}, &keyed_node::key);
  link_contexts();
  link_iterators();
  // If there are loops, their iterations are the only steps.
  auto roots = number_steps ? link_loop_iterations() : std::vector<node_id>{};
  bool const by_markers = number_steps && roots.empty();
  if (by_markers) roots = marked_roots();

  adjacency const children{_spans.size(), _edges, &edge::parent, &edge::child};
  adjacency const parents{_spans.size(), _edges, &edge::child, &edge::parent};
  inheritance result{
      model::column<std::int64_t>{_store}, model::column<model::string_id>{_store}, {}};
  result.steps.assign(_spans.size(), model::no_step);
  result.functions.append(_functions);
  for (auto const root : roots) {
    bool const numbered = result.steps[root] != model::no_step;
    if (by_markers && (numbered || has_ancestor_of_its_level(root, parents))) continue;
    auto const step = std::ssize(result.step_roots);
    result.step_roots.emplace_back(_spans[root]).step = step;
    if (numbered) continue;  // An inner loop's iteration uses up its number all the same.
    result.steps[root] = step;
    children.spread(root, result.steps, model::no_step);
  }
  for (node_id node = 0; node < _spans.size(); ++node) {
    if (_functions[node] != model::string_id::empty) {
      children.spread(node, result.functions, model::string_id::empty);
    }
  }
  return result;
}

}  // namespace memprof::readers::xplane
