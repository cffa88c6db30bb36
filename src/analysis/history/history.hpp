#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/subject.hpp"

/// Any pool, retold as PyTorch's allocator would have recorded it.
namespace memprof::analysis::history {

enum class action : std::uint8_t {
  alloc,
  free_requested,
  free_completed,
  segment_alloc,
  segment_free,
  segment_map,
  segment_unmap,
  oom,
};

/// The site of a block that the trace does not show being allocated.
inline constexpr model::site_id older = engine::older_site;

struct entry {
  action what = action::alloc;
  std::int64_t time = 0;
  std::uint64_t address = 0;
  std::int64_t size = 0;
  model::site_id site = 0;
  model::tensor_id tensor{};
  std::uint64_t stream = 0;
  std::int64_t device_free = -1;  ///< For `oom`; -1 if unknown.
};

/// Hands over the events of `pool` in the window, after an allocation for each block that is live
/// at its start, and returns the segments at its end. The levels are those of the default rules,
/// but nothing is left to repair: each free has its allocation, each block lies in a segment, and
/// blocks tile the segments. Takes memory for the live blocks, not for the events.
std::vector<model::final_segment> retell(subject const& asked, model::pool const& pool,
                                         std::function<void(entry const&)> const& tell);

/// What `retell` has to make up for the pools of `asked`; empty if nothing.
std::string caveat(subject const& asked);

}  // namespace memprof::analysis::history
