#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memprof::readers::json {

enum class repair_outcome : std::uint8_t {
  valid,
  mended,
  unfinished,  ///< The text ends inside the value.
  broken,
  too_deep,
};

/// Copies the value at the front of `text` to `out` as valid JSON, and on success drops it from
/// `text`. On failure, neither changes.
///
/// It mends what profilers write by pasting text into JSON: bare quotes, backslashes, control bytes
/// and invalid UTF-8 in strings, bare words, missing values and stray commas. It does not guess at
/// text that was overwritten or lost.
repair_outcome repair_value(std::string_view& text, std::string& out);

/// The same for `"key": value` within an object.
repair_outcome repair_member(std::string_view& text, std::string& out);

constexpr bool succeeded(repair_outcome outcome) { return outcome <= repair_outcome::mended; }

}  // namespace memprof::readers::json
