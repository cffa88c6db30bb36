#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/column.hpp"

/// Google's container for a sequence of records:
/// https://github.com/google/riegeli/blob/master/doc/riegeli_records_file_format.md
namespace memprof::readers::riegeli {

/// Fills a buffer with the file's next bytes, and returns how many; fewer only at the end.
using byte_source = std::function<std::size_t(std::span<char>)>;

bool has_signature(std::string_view head);

/// The hash of headers and of data.
std::uint64_t hash_of(std::string_view bytes);

struct chunk {
  char type = 0;
  std::uint64_t records = 0;
  std::uint64_t decoded_bytes = 0;
  std::string_view data;
  bool is_whole = true;  ///< If not, the file stops within `data`, whose hash cannot be checked.
};

/// Takes a file's chunks out of its 64 KiB blocks, and checks their hashes.
class chunk_reader {
 public:
  chunk_reader(byte_source source, model::column_store& store)
      : _source{std::move(source)}, _data{store} {}

  /// Valid until the next call. Nothing at the end, or from the first damage on.
  std::optional<chunk> next();

  /// Why the chunks ended early; otherwise empty.
  std::string const& damage() const { return _damage; }
  /// How much of the file has been read and is of use.
  std::uint64_t readable_bytes() const { return _position - _useless; }

 private:
  std::size_t read_raw(std::span<char> buffer);
  std::size_t read_around_block_headers(std::span<char> buffer);
  void read_data(std::uint64_t bytes);
  void skip_padding(std::uint64_t records);
  bool zeros_fill_the_rest(std::string_view last_read);
  void note_cut();
  void note_wrong_hash(std::string_view part);

  byte_source _source;
  model::column<char> _data;
  std::uint64_t _position = 0;
  std::uint64_t _chunk_begin = 0;
  std::uint64_t _useless = 0;
  std::string _damage;
};

}  // namespace memprof::readers::riegeli
