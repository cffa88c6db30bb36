#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/limits.hpp"
#include "model/trace.hpp"
#include "readers/shared_trace.hpp"
#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

using node_id = std::uint32_t;
inline constexpr node_id no_node = UINT32_MAX;

/// What each node that was kept inherits from its ancestors, across threads.
struct inheritance {
  static constexpr std::uint32_t no_step = UINT32_MAX;

  model::column<std::uint32_t> steps;
  model::column<model::string_id> functions;  ///< Empty if no node has one.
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

  /// A count, or a place, in each of the graph's lists.
  struct places {
    std::size_t nodes = 0;
    std::size_t producers = 0;
    std::size_t consumers = 0;
    std::size_t iterators = 0;
    std::size_t executors = 0;
    std::size_t markers = 0;
    std::size_t input_runs = 0;
  };

  static places count(std::span<link_details const> links);

  /// Makes room for the nodes of one piece, and returns where it starts.
  places make_room(places const& counts, bool has_functions, shared_trace& shared);

  /// Sets the nodes of one piece, in order, on any thread.
  class writer {
   public:
    writer(event_graph& graph, places const& room, bool has_functions);

    /// `function` is the jitted function that encloses the event on its own thread.
    void add(model::span const& span, link_details const& links, node_id parent,
             model::string_id function);

    /// Says that the node's inheritance is wanted. Most are leaves that nobody asks about.
    /// A piece must keep all of its nodes that a later one may ask about.
    void keep(node_id node) {
      if (node != no_node && node >= _first) _graph._is_kept[node] = true;
    }

   private:
    event_graph& _graph;
    std::size_t _first;
    places _next;
    bool _has_functions;
  };

  inheritance resolve(std::vector<model::thread> const& threads, bool number_steps) &&;

 private:
  struct keyed_node {
    context key;
    node_id node;
  };
  /// A node that may start a step.
  struct root {
    node_id node;
    bool has_run;
    context key;  ///< Its run and its iteration.
    std::int64_t level;
    model::span span;
  };
  struct edge {
    node_id parent;
    node_id child;
  };
  class adjacency;

  bool is_input_run(std::int64_t run) const;
  void drop_idle_contexts();
  void link_contexts();
  void link_iterators();
  void link_nested();
  std::vector<root const*> link_loop_iterations();
  std::vector<root const*> marked_roots() const;
  bool has_ancestor_of_its_level(root const& marker, adjacency const& parents);
  model::column<model::string_id> spread_functions(adjacency const& children) const;

  model::column_store& _store;
  model::column<node_id> _parents{_store};  ///< On the same thread.
  model::column<bool> _is_kept{_store};
  model::optional_column<model::string_id> _functions{_store};
  model::column<edge> _edges{_store};
  model::column<keyed_node> _producers{_store};
  model::column<keyed_node> _consumers{_store};
  model::column<keyed_node> _iterators{_store};  ///< By run and iteration.
  model::column<root> _executors{_store};
  model::column<root> _markers{_store};  ///< In the order of their nodes.
  model::column<std::int64_t> _input_runs{_store};
  model::rework_budget _budget;
};

}  // namespace memprof::readers::xplane
