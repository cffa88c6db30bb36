#pragma once

#include <array>

#include "memprof/purpose.hpp"
#include "memprof/results.hpp"
#include "model/symbols.hpp"

// A pool's blocks over time, from which the page works out any moment.

namespace memprof::page {

using model::string_id;

/// A state that really occurred. It lasts until the next.
struct point {
  std::int64_t events = 0;  ///< The allocations and frees before it.
  std::int64_t time_ns = 0;
  std::int64_t bytes = 0;
  phase during = phase::unknown;
};

/// The points from `begin` until before `end`.
struct point_range {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin >= end; }
  bool contains(std::size_t index) const { return begin <= index && index < end; }
};

/// Code that allocates or frees.
struct origin {
  string_id site{};
  model::stack_id stack{};
};

// NOLINTBEGIN(performance-enum-size): open sets
enum class origin_id : std::uint32_t { none };
enum class kind_id : std::uint32_t { none };
// NOLINTEND(performance-enum-size)

/// What the chart can be stacked by.
enum class stacking : std::uint8_t { site, category, layer };

constexpr auto names_of(stacking /*unused*/) {
  return std::to_array<std::string_view>({"site", "category", "layer"});
}

inline constexpr std::size_t stackings = names_of(stacking{}).size();

/// What many blocks have in common.
struct block_kind {
  origin_id made_by{};                        ///< None if the trace does not tell.
  std::array<string_id, stackings> labels{};  ///< Layers that repeat have the same.
  string_id layer{};
  string_id tensor{};  ///< Its name, type and shape, as far as they are known.
  string_id stream{};
};

enum class block_start : std::uint8_t {
  allocated,
  older,
  total,  ///< No block, but older bytes that the file does not divide.
};

struct kept_block {
  point_range lives;
  std::int64_t bytes = 0;
  kind_id kind{};
  block_start start = block_start::allocated;
  origin_id freed_by{};  ///< None if it is never freed.
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::uint64_t address = 0;  ///< 0 if unknown.
  std::int64_t padding = 0;
};

/// A label that has a colour in the chart.
struct band {
  string_id label{};
  row_kind kind = row_kind::site;
  std::vector<std::int64_t> summed{};  ///< At each point, its bytes in no kept block; or empty.
};

/// Addresses that the allocator holds: a segment, or a part of an expandable one.
struct reserved_range {
  point_range lives;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::size_t home = 0;  ///< Neighbours with the same are one segment.
  bool is_private = false;
  bool is_expandable = false;
  std::uint64_t stream = 0;
  origin_id made_by{};
};

/// At each point and in each stacking, the kept blocks and the sums add up to the live bytes.
struct history {
  std::vector<point> points;
  std::vector<kept_block> blocks;  ///< The older ones, and then by their beginning.
  model::record_table<origin, origin_id> origins;
  model::record_table<block_kind, kind_id> kinds;
  /// By stacking; none for one that the trace does not allow. The last is for all other labels.
  std::array<std::vector<band>, stackings> bands;
  std::vector<reserved_range> ranges;  ///< None if the file has none, or too many.
  std::int64_t omitted_blocks = 0;
  bool is_whole = false;  ///< It has every event and every block.
};

}  // namespace memprof::page
