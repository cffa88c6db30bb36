#pragma once

#include <cstdint>
#include <span>

#include "engine/records.hpp"
#include "model/column.hpp"
#include "model/number_hash.hpp"

namespace memprof::engine::cpu {

/// Every address seen so far, with the newest block open there. Open addressing, linear probing.
class address_table {
 public:
  /// Half a cache line, so that an event costs one miss.
  struct alignas(32) slot {
    std::uint64_t address;
    position begin;
    std::int64_t size;
    site_id site;
    std::uint32_t state;  ///< `vacant`, or `seen` plus the number of open blocks.
  };
  static constexpr std::uint32_t vacant = 0;
  static constexpr std::uint32_t seen = 1;

  explicit address_table(model::column_store& store) : _slots{store} { clear(); }

  void clear();

  /// Makes room for `count` more addresses. Slots stay in place until the next call.
  void reserve(std::size_t count) {
    while (8 * (_used + count) > 5 * _slots.size()) grow();
  }

  /// Then prefetching costs more than it saves. A caching allocator reuses few addresses.
  bool fits_in_cache() const { return _slots.size() * sizeof(slot) <= std::size_t{512} << 10; }

  /// Where a search starts: the first of the two slots in a cache line.
  std::size_t home(std::uint64_t address) const {
    return _hash(address) >> _shift & ~std::size_t{1};
  }

  // GCC drops calls to a function that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch(std::size_t home) const {
    __builtin_prefetch(&_slots[home], 1);
  }

  /// Once the home line has arrived: fetches the next one too if the search will go on there.
  [[gnu::always_inline]] void prefetch_overflow(std::size_t home, std::uint64_t address) const {
    prefetch((home + 2 * (is_taken(home, address) & is_taken(home + 1, address))) & _mask);
  }

  /// The address's slot, or the `vacant` one that it would get.
  slot& find(std::size_t home, std::uint64_t address) {
    auto at = home + is_taken(home, address);  // The likely collision costs no branch.
    while (is_taken(at, address) != 0) at = (at + 1) & _mask;
    return _slots[at];
  }

  /// The same. If that is `vacant`, the caller must give it another state.
  slot& find_or_claim(std::size_t home, std::uint64_t address) {
    auto& found = find(home, address);
    _used += found.state == vacant ? 1 : 0;
    found.address = address;
    return found;
  }

  std::span<slot const> slots() const { return _slots; }

 private:
  /// 1 if another address has the slot, else 0.
  std::size_t is_taken(std::size_t at, std::uint64_t address) const {
    return static_cast<std::size_t>(_slots[at].address != address) &
           static_cast<std::size_t>(_slots[at].state != vacant);
  }

  void resize(unsigned bits);
  void grow();

  model::column<slot> _slots;
  model::number_hash _hash;
  std::size_t _mask = 0;
  unsigned _shift = 0;
  std::size_t _used = 0;
};

}  // namespace memprof::engine::cpu
