#include "readers/json/tokens.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

namespace memprof::readers::json {
namespace {

template <typename Integer>
std::optional<Integer> parse_whole(std::string_view text, int base = 10) {
  Integer number = 0;
  auto const [end, failure] = std::from_chars(text.begin(), text.end(), number, base);
  if (failure != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

/// `digits`, which may hold a point, with that point moved `shift` places to the right.
std::optional<std::int64_t> shifted(std::string_view digits, std::int64_t shift) {
  auto wanted = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size())) + shift;
  std::int64_t number = 0;
  auto const push = [&](int digit) {
    return wanted-- <= 0 || (!__builtin_mul_overflow(number, 10, &number) &&
                             !__builtin_add_overflow(number, digit, &number));
  };
  bool after_point = false;
  for (auto const c : digits) {
    if (c == '.' && !std::exchange(after_point, true)) continue;
    if (c < '0' || c > '9' || !push(c - '0')) return std::nullopt;
  }
  while (wanted > 0 && number != 0) {
    if (!push(0)) return std::nullopt;
  }
  return number;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Appends the digits from `at` on to `number`, which wraps, and returns their end.
inline char const* take_digits(char const* at, char const* end, std::uint64_t& number) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  for (std::uint64_t eight = 0; end - at >= 8; at += 8) {
    std::memcpy(&eight, at, 8);
    eight ^= '0' * each;
    if (((eight | (eight + 0x76 * each)) & 0x80 * each) != 0) break;  // One of them is over 9.
    eight = (eight * 10 + (eight >> 8)) & 0x00FF'00FF'00FF'00FF;
    eight = (eight * 100 + (eight >> 16)) & 0x0000'FFFF'0000'FFFF;
    number = number * 100'000'000 + static_cast<std::uint32_t>(eight * 10'000 + (eight >> 32));
  }
  for (; at != end && is_digit(*at); ++at) number = number * 10 + static_cast<unsigned>(*at - '0');
  return at;
}

[[gnu::noinline]] std::optional<std::int64_t> any_fixed_point(std::string_view value,
                                                              int decimals) {
  auto digits = unquoted(value);
  bool const negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  std::int64_t shift = decimals;
  auto const* const mark = std::ranges::find_if(digits, [](char c) { return c > '9'; });
  if (mark != digits.end()) {
    std::string_view exponent{mark + 1, digits.end()};
    if (exponent.starts_with('+')) exponent.remove_prefix(1);
    auto const power = parse_whole<std::int32_t>(exponent);
    if (!power || (*mark != 'e' && *mark != 'E')) return std::nullopt;
    shift += *power;
    digits = {digits.begin(), mark};
  }
  if (digits.empty()) return std::nullopt;
  auto const number = shifted(digits, shift);
  return number && negative ? -*number : number;
}

}  // namespace

std::string_view skip_space(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

std::optional<std::int64_t> fixed_point(std::string_view value, int decimals) {
  // Nearly every number is plain, and too short to wrap.
  bool const negative = value.starts_with('-');
  auto const* const first = value.data() + (negative ? 1 : 0);
  auto const* const end = value.data() + value.size();
  std::uint64_t number = 0;
  auto const* const point = take_digits(first, end, number);
  std::ptrdiff_t missing = decimals;
  if (point != end) {
    bool const is_plain = *point == '.' && take_digits(point + 1, end, number) == end;
    missing = is_plain ? missing - (end - point - 1) : -1;
  }
  if (point == first || missing < 0 || point - first + decimals > 19) {
    return any_fixed_point(value, decimals);
  }
  for (; missing > 0; --missing) number *= 10;
  if (number > INT64_MAX) return std::nullopt;
  return negative ? -static_cast<std::int64_t>(number) : static_cast<std::int64_t>(number);
}

std::optional<std::uint64_t> address(std::string_view value) {
  auto const text = unquoted(value);
  if (text.starts_with("0x")) return parse_whole<std::uint64_t>(text.substr(2), 16);
  if (auto const bits = parse_whole<std::uint64_t>(text)) return bits;
  auto number = parse_whole<std::int64_t>(text);
  // Rewritten through a double, as `4096.0`. Beyond 2^53 that has lost its last digits.
  if (auto const rewritten = integer(text);
      !number && rewritten >= 0 && rewritten < max_exact_double) {
    number = rewritten;
  }
  return number ? std::optional{static_cast<std::uint64_t>(*number)} : std::nullopt;
}

}  // namespace memprof::readers::json
