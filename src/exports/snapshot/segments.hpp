#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/trace.hpp"
#include "replay/segments/segment_map.hpp"

// Segments for blocks, whether or not the file has any.

namespace memprof::exports::snapshot {

/// Addresses for blocks that have none. They lie above all others, and a viewer that keeps
/// numbers in doubles can still tell them apart.
class spare_addresses {
 public:
  static constexpr std::uint64_t first = std::uint64_t{1} << 52;

  std::uint64_t take(std::int64_t size);
  void give_back(std::uint64_t address, std::int64_t size) { _idle[size].push_back(address); }

 private:
  std::uint64_t _next = first;
  std::map<std::int64_t, std::vector<std::uint64_t>> _idle;  ///< By size.
};

/// The stretches of addresses that blocks have used. Small gaps are closed.
class used_ranges {
 public:
  void add(std::uint64_t address, std::int64_t size);
  std::vector<model::final_segment> segments() const;

 private:
  std::map<std::uint64_t, std::uint64_t> _ends;  ///< By where each begins.
};

/// Without their blocks.
std::vector<model::final_segment> segments_of(replay::segment_map const& map);

/// Puts `blocks` into `segments`, which are sorted, with idle blocks between them. One that lies in
/// none gets its own, and one that reaches into the next is cut short, but keeps its request.
std::vector<model::final_segment> tiled(std::vector<model::final_segment> segments,
                                        std::vector<model::final_block> blocks);

}  // namespace memprof::exports::snapshot
