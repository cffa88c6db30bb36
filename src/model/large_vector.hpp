#pragma once

#include <memory>
#include <vector>

#include "model/column_store.hpp"

namespace memprof::model {

/// Takes large arrays in huge pages, which cost far fewer faults and misses of the TLB.
template <typename T>
struct huge_page_allocator {
  using value_type = T;

  huge_page_allocator() = default;
  template <typename Other>
  explicit huge_page_allocator(huge_page_allocator<Other> const& /*other*/) {}

  T* allocate(std::size_t count) {
    if (count * sizeof(T) < huge_page) return std::allocator<T>{}.allocate(count);
    return static_cast<T*>(memory_store().resize(nullptr, 0, count * sizeof(T)));
  }

  void deallocate(T* data, std::size_t count) {
    if (count * sizeof(T) < huge_page) {
      std::allocator<T>{}.deallocate(data, count);
    } else {
      memory_store().resize(data, count * sizeof(T), 0);
    }
  }

  bool operator==(huge_page_allocator const&) const = default;
};

/// For what may grow large, and cannot be a `column`: it is copied, or must never spill.
template <typename T>
using large_vector = std::vector<T, huge_page_allocator<T>>;

}  // namespace memprof::model
