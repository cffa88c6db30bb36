#include "io/byte_stream.hpp"

#include <unistd.h>

#include <cerrno>

#include "io/system_error.hpp"
#include "memprof/errors.hpp"

namespace memprof::io {
namespace {

class stored_reader : public byte_stream {
 public:
  explicit stored_reader(byte_counter* taken) : _taken{taken} {}

  std::uint64_t stored_bytes() const final { return _bytes; }

 protected:
  std::size_t counted(std::size_t bytes) {
    if (_taken) *_taken += bytes;
    _bytes += bytes;
    return bytes;
  }

 private:
  byte_counter* _taken;
  std::uint64_t _bytes = 0;
};

class descriptor_reader final : public stored_reader {
 public:
  descriptor_reader(int descriptor, byte_counter* taken)
      : stored_reader{taken}, _descriptor{descriptor} {}

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
      auto const count = ::read(_descriptor, buffer.data() + filled, buffer.size() - filled);
      if (count == 0) break;
      if (count > 0) {
        filled += static_cast<std::size_t>(count);
      } else if (errno != EINTR) {
        throw input_error{"cannot be read: " + last_system_error()};
      }
    }
    return counted(filled);
  }

 private:
  int _descriptor;
};

class memory_reader final : public stored_reader {
 public:
  memory_reader(std::string_view bytes, byte_counter* taken)
      : stored_reader{taken}, _unread{bytes} {}

  std::size_t read(std::span<char> buffer) override {
    auto const filled = _unread.copy(buffer.data(), buffer.size());
    _unread.remove_prefix(filled);
    return counted(filled);
  }

 private:
  std::string_view _unread;
};

}  // namespace

peekable_stream::peekable_stream(std::unique_ptr<byte_stream> source, std::size_t head_bytes)
    : _source{std::move(source)}, _head(head_bytes, '\0') {
  _head.resize(_source->read(_head));
}

std::size_t peekable_stream::read(std::span<char> buffer) {
  auto const from_head = _head.copy(buffer.data(), buffer.size(), _head_read);
  _head_read += from_head;
  return from_head + _source->read(buffer.subspan(from_head));
}

std::unique_ptr<byte_stream> descriptor_stream(int descriptor, byte_counter* taken) {
  return std::make_unique<descriptor_reader>(descriptor, taken);
}

std::unique_ptr<byte_stream> memory_stream(std::string_view bytes, byte_counter* taken) {
  return std::make_unique<memory_reader>(bytes, taken);
}

}  // namespace memprof::io
