#pragma once

#include <algorithm>
#include <string>

#include "memprof/errors.hpp"
#include "readers/formats.hpp"

namespace memprof::jobs {

/// Each of `files` has a `format`. One whose format is unknown may be a graph.
/// @throws usage_error if `options` ask for a run of a graph, and there is none
void refuse_unused_graph_flags(graph_options const& options, auto const& files) {
  auto const may_be_a_graph = [](auto const& file) {
    return file.format.empty() || readers::traits_of(file.format).is_graph;
  };
  if (options.first_flag().empty() || std::ranges::any_of(files, may_be_a_graph)) return;
  throw usage_error{std::string{options.first_flag()} +
                    " applies only to TensorFlow graphs, and the input holds none"};
}

}  // namespace memprof::jobs
