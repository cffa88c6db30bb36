#include "io/utf16.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "memprof/errors.hpp"

namespace memprof::io {
namespace {

class utf16_stream final : public byte_stream {
 public:
  explicit utf16_stream(std::unique_ptr<byte_stream> source)
      : _source{std::move(source)}, _converter{iconv_open("UTF-8", "UTF-16")} {
    if (reinterpret_cast<std::intptr_t>(_converter) == -1) {
      throw input_error{"UTF-16 text, which this system cannot convert"};
    }
  }
  utf16_stream(utf16_stream const&) = delete;
  utf16_stream& operator=(utf16_stream const&) = delete;
  ~utf16_stream() override { iconv_close(_converter); }

  std::size_t read(std::span<char> buffer) override {
    while (_converted.size() < buffer.size() && convert_more()) {
    }
    auto const count = _converted.copy(buffer.data(), buffer.size());
    _converted.erase(0, count);
    return count;
  }

  stream_damage damage() const override { return _source->damage(); }
  std::uint64_t stored_bytes() const override { return _source->stored_bytes(); }

 private:
  bool convert_more() {
    constexpr std::size_t read_bytes = std::size_t{64} << 10;
    auto const had = _raw.size();
    _raw.resize(had + read_bytes);
    _raw.resize(had + _source->read(std::span{_raw}.subspan(had)));
    if (_raw.size() == had) return false;

    auto const done = _converted.size();
    auto unread = _raw.size();
    auto room = 2 * unread;
    _converted.resize(done + room);
    auto* from = _raw.data();
    auto* to = _converted.data() + done;
    // EINVAL is half a character, which the next block completes.
    while (iconv(_converter, &from, &unread, &to, &room) == SIZE_MAX && errno == EILSEQ) {
      constexpr std::string_view replacement = "\uFFFD";  // For half a surrogate pair.
      to += replacement.copy(to, room);
      room -= replacement.size();
      from += 2;
      unread -= 2;
    }
    _converted.resize(_converted.size() - room);
    _raw.erase(0, _raw.size() - unread);
    return true;
  }

  std::unique_ptr<byte_stream> _source;
  iconv_t _converter;
  std::string _raw;
  std::string _converted;
};

}  // namespace

bool is_utf16(std::string_view head) {
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
}

std::unique_ptr<byte_stream> from_utf16(std::unique_ptr<peekable_stream> source) {
  return std::make_unique<utf16_stream>(std::move(source));
}

}  // namespace memprof::io
