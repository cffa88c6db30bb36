#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "model/private_pool.hpp"

namespace memprof::replay {

/// Idle bytes join into one hole only where these are equal.
struct segment_traits {
  std::uint64_t base = 0;  ///< 0 for an expandable segment, whose parts all join.
  model::private_pool_id private_pool{};
  bool is_expandable = false;
  std::uint64_t stream = 0;

  bool is_private() const { return private_pool != model::private_pool_id::none; }
  bool operator==(segment_traits const&) const = default;
};

/// Where the blocks lie in the segments of PyTorch's caching allocator. Totals are kept up to date,
/// so asking for them costs nothing. A block that fits no hole is left out.
class segment_map {
 public:
  struct piece {
    std::int64_t size = 0;
    segment_traits traits;
    std::optional<std::int64_t> requested{};  ///< Empty if it is idle.
  };
  using piece_map = std::map<std::uint64_t, piece>;  ///< By address.

  void reserve(std::uint64_t address, std::int64_t size, segment_traits traits);
  void release(std::uint64_t address, std::int64_t size);
  /// Without a `size`, the block is padded as the allocator would pad it.
  void occupy(std::uint64_t address, std::int64_t requested, std::optional<std::int64_t> size);
  void vacate(std::uint64_t address);

  piece_map const& pieces() const { return _pieces; }
  /// False if the piece carries on the segment of the one before it.
  bool begins_segment(piece_map::const_iterator at) const;
  std::optional<segment_traits> traits_at(std::uint64_t address) const;

  /// The padded size of the block that begins at `address`, if one does.
  std::optional<std::int64_t> block_size_at(std::uint64_t address) const;

  std::int64_t requested_bytes() const { return _requested; }
  std::int64_t padding_bytes() const { return _padding; }
  std::int64_t idle_bytes() const { return _idle; }  ///< In the default pools, as is the hole.
  std::int64_t largest_hole() const { return _holes.empty() ? 0 : *_holes.rbegin(); }
  std::int64_t private_idle_bytes() const { return _private_idle; }

 private:
  piece_map::const_iterator holding(std::uint64_t address) const;
  void add(std::uint64_t address, piece const& added);
  piece remove(piece_map::const_iterator at);
  void add_hole(std::uint64_t address, piece hole);
  void count(piece const& part, int sign);

  piece_map _pieces;
  std::multiset<std::int64_t> _holes;
  std::int64_t _requested = 0;
  std::int64_t _padding = 0;
  std::int64_t _idle = 0;
  std::int64_t _private_idle = 0;
};

}  // namespace memprof::replay
