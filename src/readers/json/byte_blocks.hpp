#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// Ways to test a block of bytes at once. Each test gives a bit for each byte for which it holds.

namespace memprof::readers::json {

/// Whatever vectors the compiler's target has.
class portable_blocks {
 public:
  static constexpr std::size_t bytes = 16;
  static constexpr std::uint32_t all = 0xFFFF;

  static std::uint32_t same(char const* a, char const* b) { return bits(load(a) == load(b)); }
  static std::uint32_t equal(char const* at, std::uint8_t c) { return bits(load(at) == c); }
  static std::uint32_t within(char const* at, std::uint8_t first, std::uint8_t last) {
    return bits(load(at) - first <= static_cast<std::uint8_t>(last - first));
  }

 private:
  using block = std::uint8_t __attribute__((vector_size(bytes)));

  static block load(char const* at) {
    block loaded;
    std::memcpy(&loaded, at, bytes);
    return loaded;
  }

  static std::uint32_t bits(auto compared) {
    auto const [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(compared);
    auto const gather = [](std::uint64_t eight) {
      return static_cast<std::uint32_t>((eight & 0x8040'2010'0804'0201) * 0x0101'0101'0101'0101 >>
                                        56);
    };
    return gather(low) | gather(high) << 8;
  }
};

#ifdef __x86_64__
#define MEMPROF_AVX2 gnu::target("avx2,bmi,bmi2")

// NOLINTBEGIN(portability-simd-intrinsics): chosen at run time
class avx2_blocks {
 public:
  static constexpr std::size_t bytes = 32;
  static constexpr std::uint32_t all = 0xFFFF'FFFF;

  static bool can_run() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

  [[MEMPROF_AVX2]] static std::uint32_t same(char const* a, char const* b) {
    return matches(load(a), load(b));
  }
  [[MEMPROF_AVX2]] static std::uint32_t equal(char const* at, std::uint8_t c) {
    return matches(load(at), each(c));
  }
  [[MEMPROF_AVX2]] static std::uint32_t within(char const* at, std::uint8_t first,
                                               std::uint8_t last) {
    auto const above_first = _mm256_sub_epi8(load(at), each(first));
    return matches(above_first, _mm256_min_epu8(above_first, each(last - first)));
  }

 private:
  [[MEMPROF_AVX2]] static __m256i load(char const* at) {
    return _mm256_loadu_si256(reinterpret_cast<__m256i const*>(at));
  }
  [[MEMPROF_AVX2]] static __m256i each(int byte) {
    return _mm256_set1_epi8(static_cast<char>(byte));
  }
  [[MEMPROF_AVX2]] static std::uint32_t matches(__m256i a, __m256i b) {
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)));
  }
};
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace memprof::readers::json
