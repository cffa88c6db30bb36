#include "io/decompress.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

namespace memprof::io {
namespace {

bool is_gzip(std::string_view head) { return head.starts_with("\x1f\x8b"); }

bool is_zstd(std::string_view head) {
  // Parallel writers open with a skippable frame, whose magic is 0x184D2A5?.
  return head.starts_with("\x28\xb5\x2f\xfd") ||
         (head.size() >= 4 && (head[0] & 0xf0) == 0x50 && head.substr(1, 3) == "\x2a\x4d\x18");
}

/// The loop that both formats share: feed the codec until the output is full or the input ends.
class decompressor : public byte_stream {
 public:
  decompressor(std::unique_ptr<byte_stream> source, std::string format)
      : _source{std::move(source)}, _format{std::move(format)} {}

  std::size_t read(std::span<char> buffer) final {
    auto space = buffer;
    while (!space.empty() && _damage.empty()) {
      if (_pending.empty()) _pending = std::span{_input}.first(_source->read(_input));
      bool const input_ended = _pending.empty();
      if (_between_members) {
        // Tapes and preallocating writers pad with zeros.
        _pending = {std::ranges::find_if(_pending, [](char c) { return c != 0; }), _pending.end()};
        if (input_ended) break;
        if (_pending.empty()) continue;
      }
      auto const space_before = space.size();
      auto const outcome = decode(_pending, space);
      _between_members = outcome == progress::member_ended;
      if (outcome == progress::corrupt) {
        _damage = "damaged: the " + _format + " data is corrupt";
      } else if (input_ended && !_between_members && space.size() == space_before) {
        _damage = "truncated: the " + _format + " data ends early";
      }
    }
    return buffer.size() - space.size();
  }

  std::string damage() const final { return _damage; }

 protected:
  enum class progress : std::uint8_t { ongoing, member_ended, corrupt };

 private:
  /// Decodes some of `input` into `output`, and drops the used front of each.
  virtual progress decode(std::span<char>& input, std::span<char>& output) = 0;

  std::unique_ptr<byte_stream> _source;
  std::string _format;
  std::vector<char> _input = std::vector<char>(std::size_t{256} << 10);
  std::span<char> _pending;
  bool _between_members = false;
  std::string _damage;
};

class gzip_stream final : public decompressor {
 public:
  explicit gzip_stream(std::unique_ptr<byte_stream> source)
      : decompressor{std::move(source), "gzip"} {
    start_member();
  }

 private:
  void start_member() {
    isal_inflate_init(&_state);
    _state.crc_flag = ISAL_GZIP;
  }

  progress decode(std::span<char>& input, std::span<char>& output) override {
    auto const room = static_cast<std::uint32_t>(std::min<std::size_t>(output.size(), 1U << 30));
    _state.next_in = reinterpret_cast<std::uint8_t*>(input.data());
    _state.avail_in = static_cast<std::uint32_t>(input.size());
    _state.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    _state.avail_out = room;
    auto const status = isal_inflate(&_state);
    input = input.last(_state.avail_in);
    output = output.subspan(room - _state.avail_out);
    if (status != ISAL_DECOMP_OK) return progress::corrupt;
    if (_state.block_state != ISAL_BLOCK_FINISH) return progress::ongoing;
    start_member();
    return progress::member_ended;
  }

  inflate_state _state{};
};

class zstd_stream final : public decompressor {
 public:
  explicit zstd_stream(std::unique_ptr<byte_stream> source)
      : decompressor{std::move(source), "zstd"} {
    if (!_context) throw std::bad_alloc{};
    ZSTD_DCtx_setParameter(_context.get(), ZSTD_d_windowLogMax, 31);  // For `zstd --long=31`.
  }

 private:
  progress decode(std::span<char>& input, std::span<char>& output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    auto const status = ZSTD_decompressStream(_context.get(), &to, &from);
    input = input.subspan(from.pos);
    output = output.subspan(to.pos);
    if (ZSTD_isError(status) != 0) return progress::corrupt;
    return status == 0 ? progress::member_ended : progress::ongoing;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> _context{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

bool is_compressed(std::string_view head) { return is_gzip(head) || is_zstd(head); }

std::unique_ptr<byte_stream> decompress(std::unique_ptr<peekable_stream> source) {
  if (is_gzip(source->head())) return std::make_unique<gzip_stream>(std::move(source));
  return std::make_unique<zstd_stream>(std::move(source));
}

}  // namespace memprof::io
