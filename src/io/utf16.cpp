#include "io/utf16.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "memprof/errors.hpp"

namespace memprof::io {
namespace {

class utf16_stream final : public byte_stream {
 public:
  explicit utf16_stream(std::unique_ptr<byte_stream> source) : _source{std::move(source)} {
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

  std::string damage() const override {
    return _is_invalid ? "damaged: the UTF-16 text is invalid" : _source->damage();
  }

 private:
  bool convert_more() {
    constexpr std::size_t block_bytes = std::size_t{64} << 10;
    auto const had = _raw.size();
    _raw.resize(had + block_bytes);
    _raw.resize(had + _source->read(std::span{_raw}.subspan(had)));
    if (_raw.size() == had || _is_invalid) return false;

    auto const done = _converted.size();
    auto unread = _raw.size();
    auto room = 2 * unread;
    _converted.resize(done + room);
    auto* from = _raw.data();
    auto* to = _converted.data() + done;
    // EINVAL is half a character, which the next block completes.
    _is_invalid = iconv(_converter, &from, &unread, &to, &room) == SIZE_MAX && errno != EINVAL;
    _converted.resize(_converted.size() - room);
    _raw.erase(0, _raw.size() - (_is_invalid ? 0 : unread));
    return true;
  }

  std::unique_ptr<byte_stream> _source;
  iconv_t _converter = iconv_open("UTF-8", "UTF-16");
  std::string _raw;
  std::string _converted;
  bool _is_invalid = false;
};

}  // namespace

bool is_utf16(std::string_view head) {
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
}

std::unique_ptr<byte_stream> from_utf16(std::unique_ptr<peekable_stream> source) {
  return std::make_unique<utf16_stream>(std::move(source));
}

}  // namespace memprof::io
