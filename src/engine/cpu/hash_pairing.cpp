#include "engine/cpu/hash_pairing.hpp"

#include <algorithm>
#include <array>

namespace memprof::engine::cpu {
namespace {

constexpr auto seen = address_table::seen;

/// Events between checks of the table's load.
constexpr std::size_t batch = 1024;
/// Far enough ahead to hide a miss to main memory.
constexpr std::size_t lead = 32;

void put(address_table::slot& slot, block own) {
  slot.begin = own.begin;
  slot.size = own.size;
  slot.site = own.site;
}

}  // namespace

void hash_pairing::restart() {
  _table.clear();
  _buried.clear();
}

void hash_pairing::stack(address_table::slot& slot, block own) {
  _buried[slot.address].push_back({slot.begin, slot.size, slot.site});
  put(slot, own);
  ++slot.state;
}

void hash_pairing::unstack(address_table::slot& slot) {
  auto& beneath = _buried[slot.address];
  put(slot, beneath.back());
  beneath.pop_back();
  --slot.state;
}

template <pairing Pairs>
outcome hash_pairing::apply(address_table::slot& slot, bool opens, block own) {
  if constexpr (Pairs == pairing::first_wins) {
    if (opens && slot.state > seen) return outcome::ignored;
  } else if constexpr (Pairs == pairing::lifo) {
    if (opens && slot.state > seen) {
      stack(slot, own);
      return outcome::opened;
    }
    if (!opens && slot.state > seen + 1) {
      unstack(slot);
      return outcome::closed;
    }
  }
  // No branch on the kind: whether the next event is a free cannot be predicted.
  static constexpr std::array outcomes{outcome::closed_older, outcome::opened,  // vacant
                                       outcome::stray,        outcome::opened,  // seen
                                       outcome::closed,       outcome::reopened};
  auto const opening = static_cast<std::uint32_t>(opens);
  auto const what = outcomes[2 * slot.state + opening];
  put(slot, own);
  slot.state = seen + opening;
  return what;
}

template <pairing Pairs>
void hash_pairing::pair_by(event_columns const& events, position first,
                           std::span<paired_event> out) {
  auto const kind = events.kind;
  auto const address = events.address;
  auto const size = events.size;
  auto const site = events.site;
  auto const count = events.rows();
  auto const pair_one = [&](std::size_t i, address_table::slot& slot) {
    out[i].begin = slot.begin;
    out[i].size = slot.size;
    out[i].site = slot.site;
    out[i].what = apply<Pairs>(slot, opens_block(kind[i]),
                               {first + static_cast<position>(i), size[i], site[i]});
  };
  std::array<std::size_t, batch + 2 * lead> homes;
  std::array<address_table::slot*, batch> places;
  for (std::size_t begin = 0; begin < count; begin += batch) {
    auto const length = std::min(count - begin, batch);
    _table.reserve(length);
    if (_table.fits_in_cache()) {
      // Searches that no store to the table comes between can overlap.
      for (std::size_t k = 0; k < length; ++k)
        places[k] = &_table.find(_table.home(address[begin + k]), address[begin + k]);
      for (std::size_t k = 0, i = begin; k < length; ++k, ++i) {
        if (places[k]->address != address[i] || places[k]->state == address_table::vacant)
            [[unlikely]] {
          places[k] = &_table.find_or_claim(_table.home(address[i]), address[i]);
        }
        pair_one(i, *places[k]);
      }
      continue;
    }
    auto const address_at = [&](std::size_t k) { return address[std::min(begin + k, count - 1)]; };
    for (std::size_t k = 0; k < length + 2 * lead; ++k) homes[k] = _table.home(address_at(k));
    for (std::size_t k = 0; k < length; ++k) {
      _table.prefetch(homes[k + 2 * lead]);
      _table.prefetch_overflow(homes[k + lead], address_at(k + lead));
      pair_one(begin + k, _table.find_or_claim(homes[k], address[begin + k]));
    }
  }
}

void hash_pairing::pair(event_columns const& events, position first, pairing pairs,
                        std::span<paired_event> out) {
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

void hash_pairing::list_open(model::column<block>& open) const {
  for (auto const& slot : _table.slots()) {  // Without a branch, which could not be predicted.
    open.append_unset() = {slot.begin, slot.size, slot.site};
    open.resize(open.size() - (slot.state > seen ? 0 : 1));
  }
  for (auto const& [address, beneath] : _buried) open.append(beneath);
}

}  // namespace memprof::engine::cpu
