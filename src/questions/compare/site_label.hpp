#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Takes the text of a site apart again. A saved result has nothing else.

namespace memprof::questions {

/// A frame, `file:line rest`; or an operator, which is all `rest`.
struct label_part {
  std::string_view file;
  std::int64_t line = 0;
  std::string_view rest;  ///< Up to the next part, with the separator.
};

std::vector<label_part> parts_of(std::string_view label);

/// What follows the last slash or backslash.
std::string_view file_name(std::string_view path);

/// The same wherever the code is installed.
std::string without_folders(std::string_view label);

}  // namespace memprof::questions
