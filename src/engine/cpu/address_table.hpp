#pragma once

#include <cstdint>
#include <span>

#include "engine/records.hpp"
#include "model/column.hpp"
#include "model/number_hash.hpp"

namespace memprof::engine::cpu {

/// Every address seen so far, with the newest block open there.
///
/// Entries lie back to back, in the order in which they came. The index to them is a fifth of their
/// size, so it mostly stays in the cache, and a search reads one line of it without a branch.
class address_table {
 public:
  struct alignas(32) entry {
    position begin;
    std::int64_t size;
    site_id site;
    std::uint32_t state;  ///< `unused`, or `seen` plus the number of open blocks.
    std::uint64_t address;
  };
  static constexpr std::uint32_t unused = 0;
  static constexpr std::uint32_t seen = 1;

  explicit address_table(model::column_store& store);

  std::uint64_t hash(std::uint64_t address) const { return _hash(address); }

  /// Then prefetching costs more than it saves. A caching allocator reuses few addresses.
  bool fits_in_cache() const { return _entries.size() * sizeof(entry) <= std::size_t{256} << 10; }

  /// Some entry's id: nearly always that of the hash's address, if it has one. Ids never change.
  std::uint32_t guess(std::uint64_t hash) const {
    quad ids{};
    for (auto const slots : _buckets[hash >> _shift].quads) {
      auto const untagged = slots ^ tag_of(hash);
      ids |= (untagged & ~_id_mask) == 0 ? untagged : 0;
    }
    ids |= __builtin_shufflevector(ids, ids, 2, 3, 0, 1);
    auto const id = ids[0] | ids[1];
    return id < _entries.size() ? id : 0;
  }

  /// The address's entry, which is added if there is none. Valid until the next call.
  entry& find(std::uint64_t address, std::uint32_t guessed) {
    auto& likely = _entries[guessed];
    return likely.address == address ? likely : search(address);
  }

  // GCC drops calls to a function that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch_bucket(std::uint64_t hash) const {
    __builtin_prefetch(&_buckets[hash >> _shift]);
  }
  [[gnu::always_inline]] void prefetch_entry(std::uint32_t id) const {
    __builtin_prefetch(&_entries[id], 1);
  }

  std::span<entry const> entries() const { return _entries; }

 private:
  static constexpr std::size_t bucket_slots = 16;
  using quad [[gnu::vector_size(16)]] = std::uint32_t;
  /// A slot has an id in its low bits and a part of the hash in the rest. They fill from the front,
  /// and 0 is vacant. So entry 0, which is for address 0, is in none.
  struct alignas(64) bucket {
    quad quads[bucket_slots / 4];  // NOLINT(*-avoid-c-arrays): a template would drop its attribute

    std::uint32_t operator[](std::size_t slot) const { return quads[slot / 4][slot % 4]; }
    bool is_full() const { return (*this)[bucket_slots - 1] != 0; }
    std::uint32_t count(std::uint32_t mask, std::uint32_t value) const;
  };

  std::uint32_t tag_of(std::uint64_t hash) const {
    return static_cast<std::uint32_t>(hash) & ~_id_mask;
  }
  entry& search(std::uint64_t address);
  void add_to_index(std::uint64_t hash, std::uint32_t id);
  void make_index(std::size_t buckets);

  model::column<entry> _entries;
  model::column<bucket> _buckets;
  model::number_hash _hash;
  std::uint32_t _id_mask = 0;
  int _shift = 0;
};

}  // namespace memprof::engine::cpu
