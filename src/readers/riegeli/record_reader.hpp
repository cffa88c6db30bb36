#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "readers/riegeli/chunk_reader.hpp"

namespace memprof::readers::riegeli {

/// A file's records in order. It holds one chunk at a time, in `store`.
class record_reader {
 public:
  record_reader(byte_source source, model::column_store& store)
      : _chunks{std::move(source), store}, _sizes_room{store}, _values_room{store} {}

  /// Valid until the next call. Nothing at the end, or after the last whole record before damage.
  /// @throws input_error if a chunk is of an unsupported kind, or was written wrongly
  std::optional<std::string_view> next();

  /// Why the records ended early, once they have; otherwise empty.
  std::string const& damage() const { return _chunks.damage(); }
  std::uint64_t readable_bytes() const { return _chunks.readable_bytes(); }

  /// How the first record starts. Empty if a file's `head` shows too little of it to judge by.
  static std::string start_of_first(std::string_view head);

 private:
  bool load_chunk(std::uint64_t limit);
  void decode(chunk const& simple, std::uint64_t limit);

  chunk_reader _chunks;
  model::column<char> _sizes_room;
  model::column<char> _values_room;
  std::string_view _sizes;  ///< Of the chunk's remaining records, as are `_values`.
  std::string_view _values;
  std::uint64_t _decoded_bytes = 0;
};

}  // namespace memprof::readers::riegeli
