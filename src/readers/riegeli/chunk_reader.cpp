#include "readers/riegeli/chunk_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/byte_stream.hpp"
#include "model/fuzzing.hpp"
#include "readers/riegeli/highway_hash.hpp"

namespace memprof::readers::riegeli {
namespace {

using namespace std::string_view_literals;
using io::without_final_zeros;

constexpr std::uint64_t block_bytes = std::uint64_t{64} << 10;
constexpr std::size_t block_header_bytes = 24;
constexpr std::size_t chunk_header_bytes = 40;

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (auto i = bytes.size(); i-- > 0;) value = value << 8U | static_cast<std::uint8_t>(bytes[i]);
  return value;
}

bool has_hash(std::string_view bytes, std::uint64_t stated) {
  return model::is_fuzzing ? stated != 0 : hash_of(bytes) == stated;
}

}  // namespace

// The hash in the first block's header, which is the same in every file.
bool has_signature(std::string_view head) {
  return head.starts_with("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"sv);
}

std::uint64_t hash_of(std::string_view bytes) {
  auto const first = little_endian("Riegeli/");
  auto const second = little_endian("records\n");
  return highway_hash({first, second, first, second}, bytes);
}

std::size_t chunk_reader::read_raw(std::span<char> buffer) {
  auto const count = _source(buffer);
  _position += count;
  return count;
}

// Block headers serve only to find a chunk from elsewhere, so a damaged one does no harm here.
std::size_t chunk_reader::read_around_block_headers(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    std::array<char, block_header_bytes> ignored{};
    if (_position % block_bytes == 0 && read_raw(ignored) < ignored.size()) break;
    auto const wanted = std::min(buffer.size() - filled, block_bytes - _position % block_bytes);
    auto const count = read_raw(buffer.subspan(filled, wanted));
    filled += count;
    if (count < wanted) break;
  }
  return filled;
}

// Room is taken only as it is filled, since a stated size proves nothing.
void chunk_reader::read_data(std::uint64_t bytes) {
  _data.resize(0);
  for (bool more = true; more && _data.size() < bytes;) {
    auto const filled = _data.size();
    auto const wanted = std::min(bytes - filled, block_bytes);
    _data.resize(filled + wanted);
    auto const count = read_around_block_headers(std::span{_data}.subspan(filled));
    _data.resize(filled + count);
    more = count == wanted;
  }
}

// A chunk has at least a byte for each record, and never ends in or just after a block header.
void chunk_reader::skip_padding(std::uint64_t records) {
  std::array<char, 1> ignored{};
  while (_position < _chunk_begin + records) {
    if (read_around_block_headers(ignored) == 0) {
      note_cut();
      return;
    }
  }
}

// A crashed writer or a preallocating copy leaves zeros. Whole data may end in a few, too.
bool chunk_reader::zeros_fill_the_rest(std::string_view last_read) {
  constexpr std::size_t telling_zeros = 32;
  auto zeros = last_read.size() - without_final_zeros(last_read).size();
  if (zeros == 0) return false;
  std::string rest(block_bytes, '\0');
  while (auto const count = _source(rest)) {
    if (!without_final_zeros({rest.data(), count}).empty()) return false;
    zeros += count;
  }
  return zeros >= telling_zeros;
}

void chunk_reader::note_cut() {
  _damage =
      fmt::format("truncated: the data stops inside the Riegeli chunk at byte {}", _chunk_begin);
}

void chunk_reader::note_wrong_hash(std::string_view part) {
  _useless = _position - _chunk_begin;
  _damage = fmt::format("damaged: the {} of the Riegeli chunk at byte {} fails its hash", part,
                        _chunk_begin);
}

std::optional<chunk> chunk_reader::next() {
  if (!_damage.empty()) return std::nullopt;
  _chunk_begin = _position;
  std::array<char, chunk_header_bytes> bytes{};
  std::string_view const header{bytes.data(), read_around_block_headers(bytes)};
  if (header.size() < chunk_header_bytes) {
    if (_position > _chunk_begin) note_cut();
    return std::nullopt;
  }
  auto const field = [&](std::size_t at, std::size_t size) {
    return little_endian(header.substr(at, size));
  };
  if (!has_hash(header.substr(8), field(0, 8))) {
    zeros_fill_the_rest(header) ? note_cut() : note_wrong_hash("header");
    _useless = _position - _chunk_begin;
    return std::nullopt;
  }

  auto const data_bytes = field(8, 8);
  read_data(data_bytes);
  chunk found{.type = header[24],
              .records = field(25, 7),
              .decoded_bytes = field(32, 8),
              .data = {_data.data(), _data.size()}};
  if (found.data.size() == data_bytes) {
    if (has_hash(found.data, field(16, 8))) {
      skip_padding(found.records);
      return found;
    }
    if (!zeros_fill_the_rest(found.data)) {
      note_wrong_hash("data");
      return std::nullopt;
    }
  }
  note_cut();
  found.data = without_final_zeros(found.data);
  _useless = _data.size() - found.data.size();
  found.is_whole = false;
  return found;
}

}  // namespace memprof::readers::riegeli
