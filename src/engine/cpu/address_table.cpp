#include "engine/cpu/address_table.hpp"

#include <algorithm>

#include <utility>
#include <vector>

namespace memprof::engine::cpu {

void address_table::resize(unsigned bits) {
  auto const had = _slots.size();
  _slots.resize(std::size_t{1} << bits);
  std::fill(_slots.begin() + had, _slots.end(), slot{});
  _mask = _slots.size() - 1;
  _shift = 64 - bits;
}

void address_table::clear() {
  _slots = model::column<slot>{_slots.store()};
  _used = 0;
  resize(6);
}

void address_table::grow() {
  // In place, since fresh pages are dear. Homes are the hash's top bits and so double: from the top
  // down, nearly every entry moves up, among those that have moved already.
  auto const old_size = _slots.size();
  resize(64 - _shift + 1);
  std::vector<slot> postponed;
  for (auto from = old_size; from-- > 0;) {
    if (_slots[from].state == vacant) continue;
    auto const entry = std::exchange(_slots[from], {});
    auto to = home(entry.address);
    while (to > from && to < _slots.size() && _slots[to].state != vacant) ++to;
    if (to > from && to < _slots.size()) {
      _slots[to] = entry;
    } else {
      postponed.push_back(entry);
    }
  }
  for (auto const& entry : postponed) find(home(entry.address), entry.address) = entry;
}

}  // namespace memprof::engine::cpu
