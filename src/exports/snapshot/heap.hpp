#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "exports/snapshot/entry.hpp"
#include "exports/snapshot/segments.hpp"

namespace memprof::exports::snapshot {

/// Gives each block an address in a segment, and tells of its life.
class heap {
 public:
  explicit heap(listener const& emit) : _emit{emit} {}

  /// A block without an address that it can keep gets a segment of its own.
  /// Returns the address that it got.
  std::uint64_t allocate(entry block, std::optional<std::uint64_t> address);

  /// `cause` gives the time, the site and the stream.
  void request_free(std::uint64_t address, entry cause);
  void free(std::uint64_t address, entry cause);

  used_ranges const& used() const { return _used; }
  std::vector<model::final_block> live_blocks() const;

 private:
  void emit_segment(action what, entry block);

  listener const& _emit;
  std::unordered_map<std::uint64_t, model::final_block, model::number_hash> _live;
  used_ranges _used;
  spare_addresses _spare;
};

/// Stand-ins for the blocks of a pool without addresses. They have no site, and only keep its
/// level.
class nameless_blocks {
 public:
  explicit nameless_blocks(heap& blocks) : _heap{blocks} {}

  void allocate(std::int64_t time, std::int64_t size);
  /// Takes the block that fits best, so that one of the same size is not split.
  void free(std::int64_t time, std::int64_t size);

 private:
  heap& _heap;
  std::multimap<std::int64_t, std::uint64_t> _by_size;
};

}  // namespace memprof::exports::snapshot
