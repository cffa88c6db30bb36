#include "tests/support/riegeli.hpp"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "readers/riegeli/chunk_reader.hpp"

namespace memprof::test {
namespace {

using readers::riegeli::hash_of;

constexpr std::size_t block = 1 << 16;
constexpr std::size_t block_header = 24;

std::string word(std::uint64_t value) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

std::string hashed(std::string const& fields) { return word(hash_of(fields)) + fields; }

void add_chunk(std::string& file, char type, std::uint64_t records, std::uint64_t decoded_bytes,
               std::string const& data) {
  auto const begin = file.size();
  std::vector<std::size_t> block_headers;
  for (char const byte :
       hashed(word(data.size()) + word(hash_of(data)) +
              word(records << 8 | static_cast<std::uint8_t>(type)) + word(decoded_bytes)) +
           data) {
    if (file.size() % block == 0) {
      block_headers.push_back(file.size());
      file.append(block_header, '\0');
    }
    file += byte;
  }
  for (auto const at : block_headers) {
    file.replace(at, block_header, hashed(word(at - begin) + word(file.size() - at)));
  }
}

}  // namespace

std::string riegeli_file(std::vector<riegeli_chunk> const& chunks, char type, char compression) {
  std::string file;
  add_chunk(file, 's', 0, 0, "");
  for (auto const& records : chunks) {
    std::string sizes;
    std::string values;
    for (auto const& record : records) {
      protozero::add_varint_to_buffer(&sizes, record.size());
      values += record;
    }
    std::string data(1, compression);
    protozero::add_varint_to_buffer(&data, sizes.size());
    add_chunk(file, type, records.size(), values.size(), data.append(sizes).append(values));
  }
  return file;
}

}  // namespace memprof::test
