#pragma once

#include <cstdint>
#include <span>

#include "model/column.hpp"

namespace memprof::engine::cpu {

/// A stable sort that takes linear time on nearly ordered keys: it sets aside the ones that come
/// late, sorts only those, and merges them back.
class run_sorter {
 public:
  void sort(std::span<std::int64_t const> keys, std::span<std::uint32_t> order);

 private:
  struct entry {
    std::int64_t key;
    std::uint32_t index;
  };

  void sort_late();

  model::column<entry> _late;
  model::column<entry> _spare;
};

}  // namespace memprof::engine::cpu
