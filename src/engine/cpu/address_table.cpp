#include "engine/cpu/address_table.hpp"

#include <algorithm>
#include <utility>

namespace memprof::engine::cpu {

void address_table::allocate(unsigned bits) {
  _slots = model::column<slot>{_slots.store()};
  _slots.assign(std::size_t{1} << bits, {});
  _mask = _slots.size() - 1;
  _shift = 64 - bits;
  _used = 0;
}

void address_table::clear() { allocate(6); }

void address_table::grow() {
  // Homes are the hash's top bits, so old slots keep their order and the copy is sequential.
  auto const old = std::exchange(_slots, model::column<slot>{_slots.store()});
  allocate(64 - _shift + 1);
  for (auto const& entry : old) {
    if (entry.state != vacant) find_or_claim(home(entry.address), entry.address) = entry;
  }
}

}  // namespace memprof::engine::cpu
