#include "readers/json/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "readers/unaligned.hpp"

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

constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;

/// Reads digits eight at a time. Whether they all were digits is asked only at the end.
class digit_reader {
 public:
  bool is_valid() const { return (_over_nine & 0x80 * each_byte) == 0; }

  /// From 1 to 19 of them.
  [[gnu::always_inline]] std::uint64_t operator()(std::string_view digits) {
    auto const* const at = digits.data();
    auto const count = digits.size();
    if (count < 4) {
      return value_of(byte_at(at) | byte_at(at + count / 2) << count / 2 * 8 |
                          byte_at(at + count - 1) << (count - 1) * 8,
                      count);
    }
    if (count <= 8) {
      return value_of(
          number_at<std::uint32_t>(at) | std::uint64_t{number_at<std::uint32_t>(at + count - 4)}
                                             << (count - 4) * 8,
          count);
    }
    constexpr std::uint64_t shift = 100'000'000;
    auto const word_at = number_at<std::uint64_t>;
    auto const high = count <= 16 ? value_of(word_at(at), count - 8)
                                  : value_of(word_at(at), count - 16) * shift +
                                        value_of(word_at(at + count - 16), 8);
    return high * shift + value_of(word_at(at + count - 8), 8);
  }

 private:
  static std::uint64_t byte_at(char const* at) { return number_at<std::uint8_t>(at); }

  /// The number that the first `count` bytes of `word` spell.
  std::uint64_t value_of(std::uint64_t word, std::size_t count) {
    word = (word ^ '0' * each_byte) << (64 - 8 * count);
    _over_nine |= word | (word + 0x76 * each_byte);
    word = (word * 10 + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
    word = (word * 100 + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
    return static_cast<std::uint32_t>(word * 10'000 + (word >> 32));
  }

  std::uint64_t _over_nine = 0;
};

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

[[gnu::noinline]] std::optional<std::uint64_t> any_address(std::string_view value) {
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

}  // namespace

std::int64_t plain_number(std::string_view text, int decimals) {
  constexpr std::array<std::uint64_t, 4> scales{1, 10, 100, 1000};
  auto const places = static_cast<std::size_t>(decimals);
  if (places >= scales.size()) return no_number;
  digit_reader read;
  std::uint64_t number = 0;
  if (places > 0 && text.size() > places && text[text.size() - places - 1] == '.') {
    number = read({text.end() - places, places});
    text.remove_suffix(places + 1);
  }
  if (text.empty() || text.size() + places > 19) return no_number;
  number += read(text) * scales[places];
  return read.is_valid() && number <= INT64_MAX ? static_cast<std::int64_t>(number) : no_number;
}

std::int64_t scaled_number(std::string_view value, int decimals) {
  bool const negative = value.starts_with('-');
  auto const number = plain_number(value.substr(negative ? 1 : 0), decimals);
  if (number == no_number) return any_fixed_point(value, decimals).value_or(no_number);
  return negative ? -number : number;
}

bool read_address(std::string_view value, std::uint64_t& bits) {
  if (auto const number = plain_number(unquoted(value), 0); number != no_number) {
    bits = static_cast<std::uint64_t>(number);
    return true;
  }
  auto const found = any_address(value);
  bits = found.value_or(0);
  return found.has_value();
}

std::string_view skip_space(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

}  // namespace memprof::readers::json
