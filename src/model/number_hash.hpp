#pragma once

#include <cstdint>

namespace memprof::model {

/// Drawn once in each process, so that no file can hold keys that collide.
std::uint64_t hash_seed();

/// For numbers that a file chooses, such as addresses. No answer may follow a table's order.
class number_hash {
 public:
  std::uint64_t operator()(std::uint64_t number) const noexcept {
    // Addresses are strided; one multiplication alone maps some strides to a few slots.
    auto const mixed = (number ^ _seed) * 0x9E3779B97F4A7C15;
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
  }
  std::uint64_t operator()(std::int64_t number) const noexcept {
    return (*this)(static_cast<std::uint64_t>(number));
  }

 private:
  std::uint64_t _seed = hash_seed();
};

}  // namespace memprof::model
