#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "model/limits.hpp"
#include "model/number_hash.hpp"
#include "model/trace.hpp"
#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

using node_id = std::uint32_t;
inline constexpr node_id no_node = UINT32_MAX;

/// What each node inherits from its ancestors, across threads.
struct inheritance {
  model::column<std::int64_t> steps;
  model::column<model::string_id> functions;
  std::vector<model::span> step_roots;
};

/// Which host event caused which. TensorFlow numbers steps by spreading ids down this graph.
///
/// Only events with links are nodes: any other has one parent and merely passes things on.
/// TensorFlow also adds thread-pool regions, but after a line's real events, so none is ever the
/// ancestor of a memory event.
class event_graph {
 public:
  explicit event_graph(model::column_store& store) : _store{store} {}

  /// `function` is the jitted function that encloses the event on its own thread.
  node_id add(model::span const& span, event_role role, link_details const& links, node_id parent,
              model::string_id function);

  inheritance resolve(std::vector<model::thread> const& threads, bool number_steps) &&;

 private:
  struct keyed_node {
    context key;
    node_id node;
  };
  struct marker {
    node_id node;
    std::optional<std::int64_t> run;
  };
  struct edge {
    node_id parent;
    node_id child;
  };
  class adjacency;

  void link_contexts();
  void link_iterators();
  std::vector<node_id> link_loop_iterations();
  bool starts_before(node_id a, node_id b) const;
  std::vector<node_id> marked_roots() const;
  bool has_ancestor_of_its_level(node_id root, adjacency const& parents);

  model::column_store& _store;
  model::column<model::span> _spans{_store};
  model::column<std::int64_t> _levels{_store};
  model::column<model::string_id> _functions{_store};
  model::column<edge> _edges{_store};
  model::column<keyed_node> _producers{_store};
  model::column<keyed_node> _consumers{_store};
  model::column<keyed_node> _executors{_store};  ///< By run and iteration, as are `_iterators`.
  model::column<keyed_node> _iterators{_store};
  model::column<marker> _markers{_store};
  std::unordered_set<std::int64_t, model::number_hash> _input_runs;
  model::rework_budget _budget;
};

}  // namespace memprof::readers::xplane
