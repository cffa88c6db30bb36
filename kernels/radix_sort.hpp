#pragma once

#include <cstdint>

#include "kernels/runtime.hpp"

namespace memprof::cuda {

/// A permutation, beside the 32 bits by which it was last sorted.
struct sorted_indices {
  device_buffer<std::uint32_t> indices;
  device_buffer<std::uint32_t> digits;
  bool digits_are_whole = true;  ///< Whether equal digits mean equal keys.
};

/// The stable order of `count` keys, at least one. It sorts only the bits that tell them apart, and
/// moves only 32 of those at a time: most addresses need no more.
sorted_indices stable_order(std::int64_t const* keys, std::uint32_t count, stream_view stream);

/// Sorts again, stably, by the lowest `bits` of the digits that the caller has put there.
void sort_by_digits(sorted_indices& sorted, int bits, stream_view stream);

}  // namespace memprof::cuda
