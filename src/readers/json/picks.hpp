#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>

#include "readers/json/parser.hpp"

namespace memprof::readers::json {

using key_list = std::span<std::string_view const>;

/// The length of the list if it lacks the key.
constexpr std::size_t index_in(key_list keys, std::string_view key) {
  return static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
}

/// The same, but a key that the list lacks does not compile.
consteval std::size_t place_of(std::string_view key, key_list keys) {
  if (index_in(keys, key) == keys.size()) throw std::out_of_range{"no such key"};
  return index_in(keys, key);
}

/// The values that a reader wants of one object, each in a slot of its own.
struct picked_values {
  static constexpr std::size_t slots = 32;

  /// Empty if the object has none.
  std::string_view operator[](std::size_t slot) const {
    return (filled >> slot & 1) != 0 ? values[slot] : std::string_view{};
  }

  std::uint32_t filled = 0;  ///< A bit for each slot.
  std::array<std::string_view, slots> values;
};

/// Gives slots to the keys in `outer`, and after those to the keys in `inner`, which are looked for
/// in the member `opened`. Of equal outer keys the last counts, of equal inner ones the first.
struct picks {
  /// For the last member of `opened` that has no other slot.
  static constexpr std::size_t other_inner = picked_values::slots - 2;
  static constexpr std::size_t unwanted = picked_values::slots - 1;

  std::size_t outer_slot(std::string_view key) const {
    auto const index = index_in(outer, key);
    return index < outer.size() ? index : unwanted;
  }

  std::size_t inner_slot(std::string_view key, std::uint32_t filled) const {
    auto const index = index_in(inner, key);
    if (index == inner.size()) return other_inner;
    return (filled >> (outer.size() + index) & 1) == 0 ? outer.size() + index : unwanted;
  }

  void pick(std::span<member const> outer_members, std::span<member const> inner_members,
            picked_values& picked) const {
    auto const fill = [&picked](std::size_t slot, std::string_view value) {
      picked.values[slot] = value;
      picked.filled |= 1U << slot;
    };
    picked.filled = 0;
    for (auto const& [key, value] : outer_members) fill(outer_slot(key), value);
    for (auto const& [key, value] : inner_members) fill(inner_slot(key, picked.filled), value);
  }

  key_list outer;
  std::string_view opened;
  key_list inner;
};

}  // namespace memprof::readers::json
