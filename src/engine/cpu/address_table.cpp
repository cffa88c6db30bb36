#include "engine/cpu/address_table.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace memprof::engine::cpu {
namespace {
constexpr std::size_t least_slots = 64;
}  // namespace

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
  resize(std::countr_zero(least_slots));
}

void address_table::grow() {
  // In place, since fresh pages are dear. Homes are the hash's top bits and so double: from the top
  // down, nearly every entry moves up, among those that have moved already.
  auto const old_size = _slots.size();
  resize(64 - _shift + 1);
  std::vector<slot> postponed;
  auto const move_up = [&](std::size_t from) {
    auto const entry = std::exchange(_slots[from], {});
    auto to = home(entry.address);
    to += _slots[to].state != vacant ? 1U : 0U;
    while (to > from && to < _slots.size() && _slots[to].state != vacant) ++to;
    if (to > from && to < _slots.size()) {
      _slots[to] = entry;
    } else {
      postponed.push_back(entry);
    }
  };
  // Through a mask, since whether a slot is vacant cannot be predicted.
  for (auto end = old_size; end > 0; end -= least_slots) {
    std::uint64_t in_use = 0;
    for (auto at = end - least_slots; at < end; ++at)
      in_use = 2 * in_use + (_slots[at].state != vacant ? 1U : 0U);
    for (; in_use != 0; in_use &= in_use - 1)
      move_up(end - 1 - static_cast<std::size_t>(std::countr_zero(in_use)));
  }
  for (auto const& entry : postponed) find(home(entry.address), entry.address) = entry;
}

}  // namespace memprof::engine::cpu
