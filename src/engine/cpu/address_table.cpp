#include "engine/cpu/address_table.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace memprof::engine::cpu {

address_table::address_table(model::column_store& store) : _entries{store}, _buckets{store} {
  _entries.push_back({});
  make_index(4);
}

inline std::uint32_t address_table::bucket::count(std::uint32_t mask, std::uint32_t value) const {
  quad counts{};
  for (auto const slots : quads) counts += (slots & mask) == value ? 1 : quad{};
  return counts[0] + counts[1] + counts[2] + counts[3];
}

address_table::entry& address_table::search(std::uint64_t address) {
  if (address == 0) return _entries[0];
  auto const hash = _hash(address);
  // An address that is new, or another with its tag, are nearly all that comes here.
  for (auto at = hash >> _shift;; at = (at + 1) & (_buckets.size() - 1)) {
    auto const& slots = _buckets[at];
    auto const compared = slots.count(~_id_mask, tag_of(hash)) > 0 ? bucket_slots : 0;
    for (std::size_t i = 0; i < compared; ++i) {
      if ((slots[i] & ~_id_mask) != tag_of(hash)) continue;
      if (auto& known = _entries[slots[i] & _id_mask]; known.address == address) return known;
    }
    if (!slots.is_full()) break;
  }
  auto const id = static_cast<std::uint32_t>(_entries.size());
  if (4 * _entries.size() >= 3 * bucket_slots * _buckets.size()) {
    make_index((fits_in_cache() ? 4 : 2) * _buckets.size());
  }
  add_to_index(hash, id);
  return _entries.append_unset() = {
             .begin = 0, .size = 0, .site = 0, .state = unused, .address = address};
}

inline void address_table::add_to_index(std::uint64_t hash, std::uint32_t id) {
  auto at = hash >> _shift;
  while (_buckets[at].is_full()) at = (at + 1) & (_buckets.size() - 1);
  auto const used = bucket_slots - _buckets[at].count(UINT32_MAX, 0);
  _buckets[at].quads[used / 4][used % 4] = tag_of(hash) | id;
}

void address_table::make_index(std::size_t buckets) {
  if (buckets * bucket_slots - 1 > UINT32_MAX) throw std::bad_alloc{};  // Beyond 100 GB of entries.
  _buckets.resize(buckets);
  std::ranges::fill(_buckets, bucket{});
  _id_mask = static_cast<std::uint32_t>(buckets * bucket_slots - 1);
  _shift = 64 - std::countr_zero(buckets);
  constexpr std::size_t lead = 24;
  for (std::uint32_t id = 1; id < _entries.size(); ++id) {
    prefetch_bucket(_hash(_entries[std::min(id + lead, _entries.size() - 1)].address));
    add_to_index(_hash(_entries[id].address), id);
  }
}

}  // namespace memprof::engine::cpu
