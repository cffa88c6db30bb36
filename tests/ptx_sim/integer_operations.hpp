#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "ptx_sim/program.hpp"
#include "ptx_sim/stop.hpp"

/// What PTX's integer instructions do in one lane. A parameter's type says how much of the register
/// is read. Results that wrap are computed in `word`, whose low bits are right for any type.
namespace ptx_sim::operations {

template <typename T>
inline constexpr unsigned bits = sizeof(T) * 8;

/// Extends by sign or by zero, as `T` demands.
template <typename T>
constexpr word widen(T value) {
  return static_cast<word>(value);  // NOLINT(bugprone-signed-char-misuse): `.s8` is a number.
}

constexpr word low_bits(unsigned count) { return count >= 64 ? ~word{0} : (word{1} << count) - 1; }

constexpr word move(word a) { return a; }
constexpr word add(word a, word b) { return a + b; }
constexpr word subtract(word a, word b) { return a - b; }
constexpr word negate(word a) { return -a; }
constexpr word bit_and(word a, word b) { return a & b; }
constexpr word bit_or(word a, word b) { return a | b; }
constexpr word bit_xor(word a, word b) { return a ^ b; }
constexpr word bit_not(word a) { return ~a; }

template <typename To, typename From>
constexpr word convert(From a) {
  return widen(static_cast<To>(widen(a)));
}

/// Serves `.lo` and `.wide` alike.
template <typename T>
constexpr word multiply(T a, T b) {
  return widen(a) * widen(b);
}

template <typename T>
constexpr word multiply_add(T a, T b, word c) {
  return multiply(a, b) + c;
}

template <typename T>
constexpr word multiply_high(T a, T b) {
  return static_cast<word>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> bits<T>);
}

template <typename T>
constexpr word multiply_high_add(T a, T b, word c) {
  return multiply_high(a, b) + c;
}

template <typename T>
word divide(T a, T b) {
  if (b == 0) stop("division by zero");
  if constexpr (std::is_signed_v<T>) {
    if (b == -1) return negate(widen(a));  // The least value over -1 would trap on the host.
  }
  return widen(a / b);
}

template <typename T>
word remainder(T a, T b) {
  return widen(a) - divide(a, b) * widen(b);
}

template <typename T>
constexpr word minimum(T a, T b) {
  return widen(a < b ? a : b);
}

template <typename T>
constexpr word maximum(T a, T b) {
  return widen(a < b ? b : a);
}

template <typename T>
constexpr word absolute(T a) {
  return maximum(a, static_cast<T>(negate(widen(a))));
}

// Shift counts beyond the width are clamped, not wrapped.
constexpr word shift_left(word a, word count) {
  count &= low_bits(32);
  return (a << count % 64) & (count < 64 ? ~word{0} : 0);
}

template <typename T>
constexpr word shift_right(T a, word count) {
  count &= low_bits(32);
  word const sign = std::is_signed_v<T> ? negate(widen(a) >> 63U) : 0;
  return sign ^ (((widen(a) ^ sign) >> count % 64) & (count < 64 ? ~word{0} : 0));
}

template <bool Left, bool Clamp>
constexpr word funnel_shift(std::uint32_t low, std::uint32_t high, std::uint32_t count) {
  count = Clamp ? std::min(count, 32U) : count % 32;
  word const both = word{high} << 32U | low;
  return Left ? both << count >> 32U : both >> count;
}

template <typename T>
constexpr word count_ones(std::make_unsigned_t<T> a) {
  return widen(std::popcount(a));
}

template <typename T>
constexpr word count_leading_zeros(std::make_unsigned_t<T> a) {
  return widen(std::countl_zero(a));
}

/// The position of the highest bit that differs from the sign, or all ones if there is none.
template <typename T, bool AsShiftAmount>
constexpr word find_highest_bit(T a) {
  word const magnitude = widen(a) ^ shift_right(a, 64);
  if (magnitude == 0) return ~word{0};
  word const position = widen(std::bit_width(magnitude)) - 1;
  return AsShiftAmount ? bits<T> - 1 - position : position;
}

template <typename T>
constexpr word reverse_bits(word a) {
  a = (a & 0x5555555555555555U) << 1U | (a >> 1U & 0x5555555555555555U);
  a = (a & 0x3333333333333333U) << 2U | (a >> 2U & 0x3333333333333333U);
  a = (a & 0x0f0f0f0f0f0f0f0fU) << 4U | (a >> 4U & 0x0f0f0f0f0f0f0f0fU);
  return __builtin_bswap64(a) >> (64 - bits<T>);
}

template <typename T>
constexpr word extract_field(T a, std::uint8_t position, std::uint8_t length) {
  if (length == 0) return 0;
  unsigned const spare = 64 - std::min<unsigned>(length, 64);
  using wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, word>;
  return shift_right(static_cast<wide>(shift_right(a, position) << spare), spare);
}

constexpr word insert_field(word field, word into, std::uint8_t position, std::uint8_t length) {
  word const mask = shift_left(low_bits(length), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

constexpr word clamped_bit_mask(std::uint32_t position, std::uint32_t length) {
  return shift_left(low_bits(length), position);
}

constexpr word permute_bytes(std::uint32_t low, std::uint32_t high, word selectors) {
  word const both = word{high} << 32U | low;
  word result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4U) {
    word const byte = both >> (selectors & 7U) * 8 & 0xffU;
    bool const sign_only = (selectors & 8U) != 0;
    result |= (sign_only ? (byte >> 7U) * 0xffU : byte) << i * 8;
  }
  return result;
}

}  // namespace ptx_sim::operations
