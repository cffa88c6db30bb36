#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Parsing with simdjson. Results are the text of values, to be read with tokens.hpp.
namespace memprof::readers::json {

/// Bytes that must be readable past the end of the text given to an `array_parser`.
inline constexpr std::size_t padding = 64;

struct member {
  std::string_view key;    ///< With any escapes left in.
  std::string_view value;  ///< Empty only in a member that was not found.
};

/// The value of `key`, or empty.
inline std::string_view find(std::span<member const> members, std::string_view key) {
  for (auto const& each : members) {
    if (each.key == key) return each.value;
  }
  return {};
}

/// Parses arrays of objects, and reuses its memory from one to the next.
class array_parser {
 public:
  /// An object's members, and those of the one member that is opened up.
  using visitor = std::function<void(std::span<member const> outer, std::span<member const> inner)>;

  array_parser();
  ~array_parser();

  /// Visits each object of the padded text `array`, opening up its member `opened` if that is an
  /// object. False, perhaps after some visits, if the text is not just such an array.
  bool for_each_object(std::string_view array, std::string_view opened, visitor const& visit);

 private:
  struct state;
  std::unique_ptr<state> _state;
};

// For small or rare values: each call copies its text. Anything malformed counts as empty.

std::vector<member> members(std::string_view object);
std::vector<std::string_view> elements(std::string_view array);
/// A string with its escapes resolved; any other value as it is.
std::string text(std::string_view value);

bool is_utf8(std::string_view bytes);

}  // namespace memprof::readers::json
