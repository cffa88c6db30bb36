#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Answers column by column, with the rows and columns of their CSV. docs/python.md lists them.

namespace memprof::render {

/// Few distinct texts, each stored once, as valid UTF-8.
struct text_values {
  std::vector<std::int32_t> codes;       ///< Which text each row has.
  std::vector<std::int64_t> offsets{0};  ///< Where each text starts in `bytes`, and the last ends.
  std::string bytes;

  std::string_view operator[](std::size_t row) const {
    auto const code = static_cast<std::size_t>(codes[row]);
    return {bytes.data() + offsets[code], bytes.data() + offsets[code + 1]};
  }
};

struct table_column {
  std::string name;
  std::variant<std::vector<std::int64_t>, std::vector<std::uint64_t>, std::vector<double>,
               text_values>
      values;
  std::vector<std::uint8_t> known;  ///< A bit for each row, the lowest first.

  bool is_known(std::size_t row) const { return ((known[row / 8] >> (row % 8)) & 1) != 0; }
};

struct table {
  std::size_t rows = 0;
  std::vector<table_column> columns;
};

}  // namespace memprof::render
