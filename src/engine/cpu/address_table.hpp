#pragma once

#include <cstdint>
#include <span>

#include "engine/records.hpp"
#include "model/column.hpp"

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

  address_table() { clear(); }

  void clear();

  /// Makes room for `count` more addresses. Slots stay in place until the next call.
  void reserve(std::size_t count) {
    while (2 * (_used + count) > _slots.size()) grow();
  }

  void prefetch(std::uint64_t address) const { __builtin_prefetch(&_slots[home(address)], 1); }

  /// The address's slot. If that is `vacant`, the caller must give it another state.
  slot& find_or_claim(std::uint64_t address) {
    auto at = home(address);
    while (_slots[at].address != address && _slots[at].state != vacant) at = (at + 1) & _mask;
    auto& found = _slots[at];
    _used += found.state == vacant ? 1 : 0;
    found.address = address;
    return found;
  }

  std::span<slot const> slots() const { return _slots; }

 private:
  std::size_t home(std::uint64_t address) const {
    // Addresses are strided; one multiplication alone maps some strides to a few slots.
    auto const mixed = address * 0x9E3779B97F4A7C15;
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93 >> _shift;
  }

  void allocate(unsigned bits);
  void grow();

  model::column<slot> _slots;
  std::size_t _mask = 0;
  unsigned _shift = 0;
  std::size_t _used = 0;
};

}  // namespace memprof::engine::cpu
