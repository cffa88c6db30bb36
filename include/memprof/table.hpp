#pragma once

#include <variant>

#include "memprof/arrow_abi.hpp"
#include "memprof/events.hpp"

// Answers column by column, with the rows and columns of their CSV. docs/python.md lists them.

namespace memprof {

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

/// Each throws `stopped` if `stop` is requested meanwhile.
table to_table(result<pool_summary> const& answer, std::stop_token const& stop = {});
table to_table(result<pool_timeline> const& answer, std::stop_token const& stop = {});
table to_table(result<pool_blocks> const& answer, std::stop_token const& stop = {});
table to_table(result<pool_sites> const& answer, std::stop_token const& stop = {});
table to_table(result<pool_events> const& answer, std::stop_token const& stop = {});
/// `by_block` needs an answer with `live_options::list_blocks`.
table to_table(result<pool_live> const& answer, bool by_block, std::stop_token const& stop = {});

/// Fills `out` with a stream of the Arrow C interface. It copies nothing: the stream and each of
/// its batches share `rows`.
void export_stream(std::shared_ptr<table const> rows, ArrowArrayStream* out);

}  // namespace memprof
