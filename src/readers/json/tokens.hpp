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

/// A number, quoted or not, times 10^`decimals`, with further digits cut off.
/// Empty if it is something else, or does not fit.
std::optional<std::int64_t> fixed_point(std::string_view value, int decimals);

/// A whole number, quoted or not.
inline std::optional<std::int64_t> integer(std::string_view value) { return fixed_point(value, 0); }

/// 64 bits written signed, unsigned or in hexadecimal, quoted or not.
std::optional<std::uint64_t> address(std::string_view value);

/// A string's contents with any escapes left in; any other value as it is.
constexpr std::string_view unquoted(std::string_view value) {
  return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
}

}  // namespace memprof::readers::json
