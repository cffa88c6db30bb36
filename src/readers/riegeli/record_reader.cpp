#include "readers/riegeli/record_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "memprof/errors.hpp"
#include "model/limits.hpp"
#include "readers/riegeli/buffers.hpp"
#include "readers/riegeli/varint.hpp"

namespace memprof::readers::riegeli {
namespace {

constexpr char simple_chunk = 'r';
constexpr char transposed_chunk = 't';

bool sizes_add_up(std::string_view sizes, chunk const& stated) {
  auto rest = stated.decoded_bytes;
  for (std::uint64_t record = 0; record < stated.records; ++record) {
    auto const size = take_varint(sizes);
    if (!size || *size > rest) return false;
    rest -= *size;
  }
  return sizes.empty() && rest == 0;
}

}  // namespace

void record_reader::decode(chunk const& simple, std::uint64_t limit) {
  _sizes = _values = {};
  auto const allowed = model::limits::most_expanded(_chunks.readable_bytes());
  limit = std::min(limit, allowed - std::min(allowed, _decoded_bytes) + 1);
  if (auto rest = simple.data; !rest.empty()) {
    auto const compression = rest.front();
    rest.remove_prefix(1);
    auto const sizes_bytes = take_varint(rest).value_or(0);
    auto const split = std::min<std::uint64_t>(sizes_bytes, rest.size());
    auto const sizes_limit = std::min(limit, simple.records * protozero::max_varint_length);
    _sizes = decode_buffer(compression, rest.substr(0, split), sizes_limit, _sizes_room);
    _values = decode_buffer(compression, rest.substr(split), std::min(limit, simple.decoded_bytes),
                            _values_room);
  }
  _decoded_bytes += _values.size();
  if (_decoded_bytes > allowed) model::limits::expansion.refuse();
  if (simple.is_whole &&
      (_values.size() != std::min(limit, simple.decoded_bytes) || !sizes_add_up(_sizes, simple))) {
    throw damaged_input{
        "damaged: a Riegeli chunk does not hold the records that its header states"};
  }
}

bool record_reader::load_chunk(std::uint64_t limit) {
  while (auto const found = _chunks.next()) {
    if (found->records == 0) continue;  // A signature, metadata or padding.
    if (found->type == transposed_chunk) {
      throw input_error{
          "not supported: transposed Riegeli chunks; write the records without `transpose`"};
    }
    if (found->type != simple_chunk) {
      throw input_error{fmt::format("not supported: Riegeli chunk type {:#04x}",
                                    static_cast<std::uint8_t>(found->type))};
    }
    decode(*found, limit);
    return true;
  }
  return false;
}

std::optional<std::string_view> record_reader::next() {
  if (_sizes.empty() && !load_chunk(UINT64_MAX)) return std::nullopt;
  auto const size = take_varint(_sizes);
  if (!size || *size > _values.size()) {  // Only in a chunk that is cut, and so the last.
    _sizes = {};
    return std::nullopt;
  }
  auto const record = _values.substr(0, *size);
  _values.remove_prefix(*size);
  return record;
}

std::string record_reader::start_of_first(std::string_view head) {
  constexpr std::uint64_t most = std::uint64_t{64} << 10;
  constexpr std::uint64_t least = 256;
  auto const source = [&head](std::span<char> buffer) {
    auto const count = head.copy(buffer.data(), buffer.size());
    head.remove_prefix(count);
    return count;
  };
  record_reader reader{source, model::memory_store()};
  try {
    if (!reader.load_chunk(most)) return {};
  } catch (input_error const&) {
    return {};
  }
  auto const size = take_varint(reader._sizes).value_or(0);
  auto const start = reader._values.substr(0, size);
  return std::string{start.size() < std::min(size, least) ? "" : start};
}

}  // namespace memprof::readers::riegeli
