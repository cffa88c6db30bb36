#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// JSON values as the text that spells them. Numbers are read from that text, never through a
/// double.
namespace memprof::readers::json {

inline constexpr std::int64_t max_exact_double = std::int64_t{1} << 53;

constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// `text` without leading white space, or a byte order mark.
std::string_view skip_space(std::string_view text);

/// A string's contents with any escapes left in; any other value as it is.
constexpr std::string_view unquoted(std::string_view value) {
  return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
}

/// The fast way to `fixed_point` for mere digits, with no point or with exactly `decimals` after
/// it. For all else it gives -1.
std::int64_t plain_number(std::string_view text, int decimals);

// The general ways to the two functions below.
std::optional<std::int64_t> any_fixed_point(std::string_view value, int decimals);
std::optional<std::uint64_t> any_address(std::string_view value);

/// A number, quoted or not, times 10^`decimals`, with further digits cut off.
/// Empty if it is something else, or does not fit.
inline std::optional<std::int64_t> fixed_point(std::string_view value, int decimals) {
  bool const negative = value.starts_with('-');
  auto const number = plain_number(value.substr(negative ? 1 : 0), decimals);
  if (number < 0) [[unlikely]] {
    return any_fixed_point(value, decimals);
  }
  return negative ? -number : number;
}

/// A whole number, quoted or not.
inline std::optional<std::int64_t> integer(std::string_view value) { return fixed_point(value, 0); }

/// 64 bits written signed, unsigned or in hexadecimal, quoted or not.
inline std::optional<std::uint64_t> address(std::string_view value) {
  auto const number = plain_number(unquoted(value), 0);
  if (number < 0) [[unlikely]] {
    return any_address(value);
  }
  return static_cast<std::uint64_t>(number);
}

}  // namespace memprof::readers::json
