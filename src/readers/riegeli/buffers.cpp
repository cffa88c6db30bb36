#include "readers/riegeli/buffers.hpp"

#include <brotli/decode.h>
#include <fmt/format.h>
#include <snappy-c.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>

#include "memprof/errors.hpp"
#include "readers/riegeli/varint.hpp"

namespace memprof::readers::riegeli {
namespace {

/// Takes room only as it is filled, since a stated size proves nothing.
/// `fill` gets some room, and returns how much of it is left.
void fill_gradually(model::column<char>& room, std::uint64_t limit, auto fill) {
  constexpr std::uint64_t step = std::uint64_t{1} << 20;
  for (std::size_t left = 0; left == 0 && room.size() < limit;) {
    auto const filled = room.size();
    room.resize(filled + std::min(step, limit - filled));
    left = fill(std::span{room}.subspan(filled));
    room.resize(room.size() - left);
  }
}

void decode_brotli(std::string_view encoded, std::uint64_t limit, model::column<char>& room) {
  std::unique_ptr<BrotliDecoderState, decltype(&BrotliDecoderDestroyInstance)> const state{
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance};
  if (!state) throw std::bad_alloc{};
  BrotliDecoderSetParameter(state.get(), BROTLI_DECODER_PARAM_LARGE_WINDOW, 1);
  auto const* input = reinterpret_cast<std::uint8_t const*>(encoded.data());
  auto unread = encoded.size();
  fill_gradually(room, limit, [&](std::span<char> space) {
    auto* output = reinterpret_cast<std::uint8_t*>(space.data());
    auto left = space.size();
    BrotliDecoderDecompressStream(state.get(), &unread, &input, &left, &output, nullptr);
    return left;
  });
}

void decode_zstd(std::string_view encoded, std::uint64_t limit, model::column<char>& room) {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> const context{ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx};
  if (!context) throw std::bad_alloc{};
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, 31);
  ZSTD_inBuffer input{encoded.data(), encoded.size(), 0};
  fill_gradually(room, limit, [&](std::span<char> space) {
    ZSTD_outBuffer output{space.data(), space.size(), 0};
    bool const failed = ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0;
    return failed ? space.size() : space.size() - output.pos;
  });
}

/// All or nothing: Snappy cannot stop part of the way.
void decode_snappy(std::string_view encoded, std::uint64_t limit, model::column<char>& room) {
  std::size_t size = 0;
  if (snappy_validate_compressed_buffer(encoded.data(), encoded.size()) != SNAPPY_OK) return;
  snappy_uncompressed_length(encoded.data(), encoded.size(), &size);
  room.resize(size);
  snappy_uncompress(encoded.data(), encoded.size(), room.data(), &size);
  room.resize(std::min<std::uint64_t>(size, limit));
}

}  // namespace

std::string_view decode_buffer(char compression, std::string_view encoded, std::uint64_t limit,
                               model::column<char>& room) {
  if (compression == 0) return encoded.substr(0, limit);
  limit = std::min(limit, take_varint(encoded).value_or(0));
  room.resize(0);
  switch (compression) {
    case 'b': decode_brotli(encoded, limit, room); break;
    case 'z': decode_zstd(encoded, limit, room); break;
    case 's': decode_snappy(encoded, limit, room); break;
    default:
      throw input_error{fmt::format("not supported: Riegeli compression type {:#04x}",
                                    static_cast<std::uint8_t>(compression))};
  }
  return {room.data(), room.size()};
}

}  // namespace memprof::readers::riegeli
