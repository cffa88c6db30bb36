#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace memprof::readers::json {

/// Bytes that are compared all at once. Every x86-64 has such vectors, and most of a trace's tokens
/// fit in one or two. Signed, so whatever is not ASCII is negative.
using byte_block = signed char __attribute__((vector_size(16)));

inline constexpr std::size_t block_bytes = sizeof(byte_block);

inline byte_block load_block(char const* at) {
  byte_block block;
  std::memcpy(&block, at, sizeof block);
  return block;
}

/// A bit for each byte for which a comparison held.
inline std::uint32_t bits_of(byte_block compared) {
#ifdef __SSE2__
  return static_cast<std::uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(compared)));
#else
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < block_bytes; ++i) bits |= (compared[i] != 0 ? 1U : 0U) << i;
  return bits;
#endif
}

}  // namespace memprof::readers::json
