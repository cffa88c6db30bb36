#include "engine/cpu/hash_pairing.hpp"

#include <algorithm>
#include <array>

namespace memprof::engine::cpu {
namespace {

constexpr auto seen = address_table::seen;

/// Far enough ahead to hide a miss to main memory.
constexpr std::size_t lead = 24;

void put(address_table::entry& entry, block own) {
  entry.begin = own.begin;
  entry.size = own.size;
  entry.site = own.site;
}

}  // namespace

/// The shard's events among some consecutive ones.
struct hash_pairing::batch {
  static constexpr std::size_t most = 2048;

  std::size_t count = 0;
  // With room for looking ahead.
  std::array<std::uint32_t, most + 2 * lead> indices{};
  std::array<std::uint64_t, most + 2 * lead> hashes{};
  std::array<std::uint32_t, most + 2 * lead> guesses{};
};

hash_pairing::hash_pairing(hash_pairing const& whole, shard own)
    : hash_pairing{whole._paired.store(), own} {
  for (auto const& each : whole._table.entries()) {
    if (own.has(_table.hash(each.address))) _table.find(each.address, 0) = each;
  }
  for (auto const& each : whole._buried) {
    if (own.has(_table.hash(each.first))) _buried.insert(each);
  }
}

void hash_pairing::choose(std::span<std::uint64_t const> addresses, std::size_t begin,
                          batch& own) const {
  auto const choose_if = [&](auto is_own) {
    std::size_t count = 0;
    for (auto i = begin; i < std::min(begin + batch::most, addresses.size()); ++i) {
      auto const hash = _table.hash(addresses[i]);
      own.indices[count] = static_cast<std::uint32_t>(i);
      own.hashes[count] = hash;
      count += is_own(hash) ? 1U : 0U;
    }
    return count;
  };
  own.count = _own.count == 1
                  ? choose_if([](std::uint64_t /*hash*/) { return true; })
                  : choose_if([mine = _own](std::uint64_t hash) { return mine.has(hash); });
}

void hash_pairing::stack(address_table::entry& entry, block own) {
  _buried[entry.address].push_back({entry.begin, entry.size, entry.site});
  put(entry, own);
  ++entry.state;
}

void hash_pairing::unstack(address_table::entry& entry) {
  auto& beneath = _buried[entry.address];
  put(entry, beneath.back());
  beneath.pop_back();
  --entry.state;
}

template <pairing Pairs>
outcome hash_pairing::apply(address_table::entry& entry, bool opens, block own) {
  if constexpr (Pairs == pairing::first_wins) {
    if (opens && entry.state > seen) return outcome::ignored;
  } else if constexpr (Pairs == pairing::lifo) {
    if (opens && entry.state > seen) {
      stack(entry, own);
      return outcome::opened;
    }
    if (!opens && entry.state > seen + 1) {
      unstack(entry);
      return outcome::closed;
    }
  }
  // No branch on the kind: whether the next event is a free cannot be predicted.
  static constexpr std::array outcomes{outcome::closed_older, outcome::opened,  // unused
                                       outcome::stray,        outcome::opened,  // seen
                                       outcome::closed,       outcome::reopened};
  auto const opening = static_cast<std::uint32_t>(opens);
  auto const what = outcomes[2 * entry.state + opening];
  put(entry, own);
  entry.state = seen + opening;
  return what;
}

template <pairing Pairs>
void hash_pairing::pair_by(event_columns const& events, position first,
                           std::span<paired_event> out) {
  auto const kind = events.kind;
  auto const address = events.address;
  auto const size = events.size;
  auto const site = events.site;
  batch own;
  paired_event* next = nullptr;
  auto const guess = [&](std::size_t k) { return own.guesses[k] = _table.guess(own.hashes[k]); };
  auto const pair_one = [&](std::size_t k) {
    std::size_t const i = own.indices[k];
    auto& entry = _table.find(address[i], own.guesses[k]);
    next[k].begin = entry.begin;
    next[k].size = entry.size;
    next[k].site = entry.site;
    next[k].what = apply<Pairs>(entry, opens_block(kind[i]),
                                {first + static_cast<position>(i), size[i], site[i]});
  };
  for (std::size_t begin = 0; begin < events.rows(); begin += batch::most) {
    choose(address, begin, own);
    auto const count = own.count;
    if (_own.count == 1) {
      next = &out[begin];
    } else {
      _indices.append(std::span{own.indices}.first(count));
      _paired.resize(_indices.size());
      next = _paired.end() - count;
    }
    if (_table.fits_in_cache()) {
      for (std::size_t k = 0; k < count; ++k) guess(k);
      for (std::size_t k = 0; k < count; ++k) pair_one(k);
      continue;
    }
    for (std::size_t k = 0; k < 2 * lead; ++k) _table.prefetch_bucket(own.hashes[k]);
    for (std::size_t k = 0; k < lead; ++k) _table.prefetch_entry(guess(k));
    for (std::size_t k = 0; k < count; ++k) {
      _table.prefetch_bucket(own.hashes[k + 2 * lead]);
      _table.prefetch_entry(guess(k + lead));
      pair_one(k);
    }
  }
}

void hash_pairing::pair(event_columns const& events, position first, pairing pairs,
                        std::span<paired_event> out) {
  _indices.resize(0);
  switch (pairs) {
    case pairing::replace:
    case pairing::last_wins: pair_by<pairing::replace>(events, first, out); break;
    case pairing::first_wins: pair_by<pairing::first_wins>(events, first, out); break;
    case pairing::lifo: pair_by<pairing::lifo>(events, first, out); break;
    case pairing::none:
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i] = {no_position, events.size[i], events.site[i],
                  opens_block(events.kind[i]) ? outcome::opened : outcome::closed};
      }
  }
}

void hash_pairing::deliver(std::size_t begin, std::size_t end, std::span<paired_event> out) const {
  auto const place_of = [this](std::size_t index) {
    return static_cast<std::size_t>(std::ranges::lower_bound(_indices, index) - _indices.begin());
  };
  auto const last = place_of(end);
  for (auto k = place_of(begin); k < last; ++k) out[_indices[k]] = _paired[k];
}

}  // namespace memprof::engine::cpu
