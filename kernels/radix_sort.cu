#include "kernels/radix_sort.hpp"

#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include "kernels/primitives.cuh"

namespace memprof::cuda {
namespace {

constexpr int digit_bits = 32;

struct key_spread {
  std::int64_t lowest = INT64_MAX;
  std::int64_t highest = INT64_MIN;
  std::uint64_t set_in_any = 0;
  std::uint64_t set_in_all = UINT64_MAX;
};

struct spread_of_key {
  std::int64_t const* keys;
  constexpr key_spread operator()(std::uint32_t i) const {
    auto const key = keys[i];
    return {key, key, static_cast<std::uint64_t>(key), static_cast<std::uint64_t>(key)};
  }
};

struct join_spreads {
  constexpr key_spread operator()(key_spread a, key_spread b) const {
    return {a.lowest < b.lowest ? a.lowest : b.lowest,
            a.highest > b.highest ? a.highest : b.highest, a.set_in_any | b.set_in_any,
            a.set_in_all & b.set_in_all};
  }
};

key_spread spread_of(std::int64_t const* keys, std::uint32_t count, stream_view stream) {
  device_buffer<key_spread> const spread{1, stream};
  run_cub("finding the bits that vary", stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(scratch, bytes, sequence_of(spread_of_key{keys}),
                                     spread.data(), count, join_spreads{}, key_spread{}, stream);
  });
  return spread.element(0);
}

/// Keeps the order of keys, without their common base and alignment.
struct narrowing {
  explicit narrowing(key_spread spread)
      : base{static_cast<std::uint64_t>(spread.lowest)},
        shift{std::countr_zero(spread.set_in_any ^ spread.set_in_all) % 64} {}

  constexpr std::uint64_t operator()(std::int64_t key) const {
    return (static_cast<std::uint64_t>(key) - base) >> shift;
  }

  std::uint64_t base;
  int shift;
};

}  // namespace

void sort_by_digits(sorted_indices& sorted, int bits, stream_view stream) {
  if (bits == 0) return;
  auto const count = sorted.indices.size();
  device_buffer<std::uint32_t> spare_digits{count, stream};
  device_buffer<std::uint32_t> spare_indices{count, stream};
  cub::DoubleBuffer digits{sorted.digits.data(), spare_digits.data()};
  cub::DoubleBuffer indices{sorted.indices.data(), spare_indices.data()};
  run_cub("sorting", stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, digits, indices, static_cast<int>(count),
                                           0, bits, stream);
  });
  if (digits.Current() != sorted.digits.data()) sorted.digits = std::move(spare_digits);
  if (indices.Current() != sorted.indices.data()) sorted.indices = std::move(spare_indices);
}

sorted_indices stable_order(std::int64_t const* keys, std::uint32_t count, stream_view stream) {
  auto const spread = spread_of(keys, count, stream);
  narrowing const narrow{spread};
  int const bits = 64 - std::countl_zero(narrow(spread.highest));

  sorted_indices sorted{{count, stream}, {count, stream}, bits <= digit_bits};
  for_each_index(count, stream,
                 [keys, narrow, index = sorted.indices.data(),
                  digit = sorted.digits.data()] __device__(std::uint32_t i) {
                   index[i] = i;
                   digit[i] = static_cast<std::uint32_t>(narrow(keys[i]));
                 });
  sort_by_digits(sorted, std::min(bits, digit_bits), stream);
  if (sorted.digits_are_whole) return sorted;

  for_each_index(count, stream,
                 [keys, narrow, index = sorted.indices.data(),
                  digit = sorted.digits.data()] __device__(std::uint32_t i) {
                   digit[i] = static_cast<std::uint32_t>(narrow(keys[index[i]]) >> digit_bits);
                 });
  sort_by_digits(sorted, bits - digit_bits, stream);
  return sorted;
}

}  // namespace memprof::cuda
