#pragma once

#include "replay/curves/curves.hpp"

namespace memprof::exports {

struct named_span {
  std::string name;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

/// Its span is the part of its life that the curves cover.
struct block_span : named_span {
  std::int64_t bytes = 0;
  std::string site;
  category purpose = category::unknown;
  std::string freed_by;
};

/// A pool's curves, with what explains them.
struct pool_tracks : replay::pool_curves {
  /// Sampled where the allocated bytes are, so that they sum to those.
  std::vector<std::pair<category, std::vector<sample>>> categories;
  std::vector<named_span> steps;
  std::vector<named_span> phases;
  std::vector<block_span> blocks;  ///< The largest, by their beginning.
};

std::vector<pool_tracks> find_tracks(replay::selected_trace const& selected,
                                     timeline_options const& options);

}  // namespace memprof::exports
