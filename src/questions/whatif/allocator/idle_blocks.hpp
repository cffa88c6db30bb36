#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "model/column.hpp"

namespace memprof::questions::whatif {

using block_id = std::uint32_t;
/// Its row is always `used`, so that the edge of a segment needs no test of its own.
inline constexpr block_id no_block = 0;

/// A piece of a segment.
struct piece {
  enum class status : std::uint8_t { used, idle, unmapped };

  std::uint64_t address = 0;
  std::int64_t size = 0;
  std::int64_t age = 0;        ///< Settles ties before the address does; the lower wins.
  block_id before = no_block;  ///< Its neighbours in the segment.
  block_id after = no_block;
  block_id parent = no_block;          ///< Its place in `idle_blocks`.
  std::array<block_id, 2> children{};  ///< The lower, and the higher.
  std::uint32_t list = 0;              ///< The free list that it goes back to.
  status state = status::used;
  bool is_expandable = false;
};

/// The free lists, each ordered by size, age and address. A list is cut into bins of similar
/// size, and a bin is a treap whose nodes are the pieces themselves. What comes and goes is mostly
/// the least of its bin, which takes no search.
class idle_blocks {
 public:
  idle_blocks(model::column<piece>& pieces, std::size_t lists)
      : _pieces{pieces}, _lists{pieces.store()} {
    _lists.assign(lists, {});
  }

  /// The piece's size, age and address must not change until it is erased.
  void insert(block_id id) {
    auto& added = _pieces[id];
    auto& list = _lists[added.list];
    auto const index = bin_of(added.size);
    auto& home = list.bins[index];
    added.parent = no_block;
    added.children = {};
    if (home.root == no_block) {
      home = {id, id};
      list.occupied[index / 64] |= std::uint64_t{1} << index % 64;
      return;
    }
    auto parent = home.least;
    std::size_t side = 0;
    if (precedes(id, parent)) {
      home.least = id;
    } else {
      for (auto at = home.root; at != no_block; at = _pieces[at].children[side]) {
        parent = at;
        side = precedes(id, at) ? 0 : 1;
      }
    }
    attach(id, parent, side);
    while (added.parent != no_block && priority(id) > priority(added.parent)) rotate_up(home, id);
  }

  void erase(block_id id) {
    auto const& erased = _pieces[id];
    auto& list = _lists[erased.list];
    auto const index = bin_of(erased.size);
    auto& home = list.bins[index];
    if (home.least == id) home.least = next_in_bin(id);
    auto const& [lower, higher] = erased.children;
    while (lower != no_block && higher != no_block) {
      rotate_up(home, priority(lower) > priority(higher) ? lower : higher);
    }
    replace(home, id, std::max(lower, higher));
    if (home.root == no_block) list.occupied[index / 64] &= ~(std::uint64_t{1} << index % 64);
  }

  /// The first piece of at least `size`, if any.
  block_id best_fit(std::uint32_t list, std::int64_t size) const {
    auto const index = bin_of(size);
    auto const& home = _lists[list].bins[index];
    if (home.least != no_block && _pieces[home.least].size >= size) return home.least;
    auto found = no_block;
    for (auto at = home.root; at != no_block;) {
      bool const fits = _pieces[at].size >= size;
      if (fits) found = at;
      at = _pieces[at].children[fits ? 0 : 1];
    }
    return found != no_block ? found : first_after_bin(_lists[list], index);
  }

  block_id next(block_id id) const {
    if (auto const found = next_in_bin(id); found != no_block) return found;
    return first_after_bin(_lists[_pieces[id].list], bin_of(_pieces[id].size));
  }

 private:
  struct bin {
    block_id root = no_block;
    block_id least = no_block;
  };
  struct free_list {
    std::array<std::uint64_t, 8> occupied{};  ///< A bit for each bin.
    std::array<bin, 512> bins{};
  };

  /// Eight bins to each power of two.
  static std::size_t bin_of(std::int64_t size) {
    auto const bits = static_cast<std::uint64_t>(size) + 8;
    auto const shift = static_cast<unsigned>(60 - std::countl_zero(bits));
    return std::size_t{8} * shift + (bits >> shift & 7);
  }

  static std::uint32_t priority(block_id id) {
    auto const mixed = id * 0x9E3779B1U;
    return (mixed ^ mixed >> 15) * 0x85EBCA6BU;
  }

  bool precedes(block_id a, block_id b) const {
    auto const& first = _pieces[a];
    auto const& second = _pieces[b];
    if (first.size != second.size) return first.size < second.size;
    return first.age != second.age ? first.age < second.age : first.address < second.address;
  }

  std::size_t side_of(block_id id) const {
    return _pieces[_pieces[id].parent].children[1] == id ? 1 : 0;
  }

  void attach(block_id child, block_id parent, std::size_t side) {
    _pieces[parent].children[side] = child;
    _pieces[child].parent = parent;
  }

  void replace(bin& home, block_id old, block_id fresh) {
    if (home.root == old) {
      home.root = fresh;
      _pieces[fresh].parent = no_block;
    } else {
      attach(fresh, _pieces[old].parent, side_of(old));
    }
  }

  void rotate_up(bin& home, block_id id) {
    auto const parent = _pieces[id].parent;
    auto const side = side_of(id);
    replace(home, parent, id);
    attach(_pieces[id].children[1 - side], parent, side);
    attach(parent, id, 1 - side);
  }

  block_id next_in_bin(block_id id) const {
    if (auto at = _pieces[id].children[1]; at != no_block) {
      while (_pieces[at].children[0] != no_block) at = _pieces[at].children[0];
      return at;
    }
    while (side_of(id) == 1) id = _pieces[id].parent;
    return _pieces[id].parent;
  }

  static block_id first_after_bin(free_list const& list, std::size_t index) {
    auto word = index / 64;
    auto later = list.occupied[word] & ~std::uint64_t{1} << index % 64;
    while (later == 0) {
      if (++word == list.occupied.size()) return no_block;
      later = list.occupied[word];
    }
    return list.bins[64 * word + static_cast<std::size_t>(std::countr_zero(later))].least;
  }

  model::column<piece>& _pieces;
  model::column<free_list> _lists;
};

}  // namespace memprof::questions::whatif
