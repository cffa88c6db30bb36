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

/// Takes the place of an empty `optional` on hot paths, where GCC copies those slowly.
inline constexpr std::int64_t no_number = INT64_MIN;

/// A number, quoted or not, times 10^`decimals`, with further digits cut off.
/// `no_number` if it is something else, or does not fit.
std::int64_t scaled_number(std::string_view value, int decimals);

/// The same for mere digits, with no point or with exactly `decimals` after it, and only for those.
std::int64_t plain_number(std::string_view text, int decimals);

inline std::optional<std::int64_t> fixed_point(std::string_view value, int decimals) {
  auto const number = scaled_number(value, decimals);
  return number == no_number ? std::nullopt : std::optional{number};
}

/// A whole number, quoted or not.
inline std::optional<std::int64_t> integer(std::string_view value) { return fixed_point(value, 0); }

/// 64 bits written signed, unsigned or in hexadecimal, quoted or not. False if they are not.
bool read_address(std::string_view value, std::uint64_t& bits);

inline std::optional<std::uint64_t> address(std::string_view value) {
  std::uint64_t bits = 0;
  return read_address(value, bits) ? std::optional{bits} : std::nullopt;
}

}  // namespace memprof::readers::json
