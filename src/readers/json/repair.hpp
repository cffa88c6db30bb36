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
};

/// Copies the value at the front of `text` to `out` as valid JSON, and on success drops it from
/// `text`. On failure, neither changes.
///
/// It mends what profilers write by pasting text into JSON: bare quotes, backslashes, control bytes
/// and invalid UTF-8 in strings, bare words, huge numbers, missing values and stray commas. It does
/// not guess at text that was overwritten or lost.
/// @throws input_error if the value is too deeply nested
repair_outcome repair_value(std::string_view& text, std::string& out);

/// The same for `"key": value` within an object.
repair_outcome repair_member(std::string_view& text, std::string& out);

struct repaired_document {
  std::string text;  ///< Empty if nothing can be kept.
  std::int64_t mended_records = 0;
  repair_outcome outcome = repair_outcome::valid;
  std::string_view rest;  ///< What follows the value, or the place where it cannot be read on.
};

/// The same for a whole file, which may stop anywhere. Its outer `levels` of objects and arrays are
/// then closed after their last whole record.
repaired_document repair_document(std::string_view text, int levels);

constexpr bool succeeded(repair_outcome outcome) { return outcome <= repair_outcome::mended; }

}  // namespace memprof::readers::json
