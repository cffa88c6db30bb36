#include "readers/json/tokens.hpp"

#include <algorithm>
#include <charconv>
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

}  // namespace

std::string_view skip_space(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

std::optional<std::int64_t> fixed_point(std::string_view value, int decimals) {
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
