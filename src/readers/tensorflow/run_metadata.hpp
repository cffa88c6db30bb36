#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/schedule.hpp"
#include "model/problems.hpp"

namespace memprof::readers::tensorflow {

struct measurement {
  std::int64_t runs = 0;
  std::int64_t total_ns = 0;
  std::string device{};
};

/// What a RunMetadata file says of a graph's nodes.
struct recording {
  std::vector<graph::run> runs;
  std::map<std::string, measurement, std::less<>> by_node;
  std::int64_t elapsed_ns = 0;
};

/// @throws input_error, which names the file
recording read_recording(std::string const& path, model::problem_counts& problems);

}  // namespace memprof::readers::tensorflow
