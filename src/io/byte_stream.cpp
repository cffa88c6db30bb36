#include "io/byte_stream.hpp"

#include <unistd.h>

#include <cerrno>

#include "io/system_error.hpp"
#include "memprof/errors.hpp"

namespace memprof::io {
namespace {

class descriptor_reader final : public byte_stream {
 public:
  descriptor_reader(int descriptor, byte_counter* taken) : _descriptor{descriptor}, _taken{taken} {}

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
    if (_taken) *_taken += filled;
    return filled;
  }

 private:
  int _descriptor;
  byte_counter* _taken;
};

class memory_reader final : public byte_stream {
 public:
  memory_reader(std::string_view bytes, byte_counter* taken) : _unread{bytes}, _taken{taken} {}

  std::size_t read(std::span<char> buffer) override {
    auto const filled = _unread.copy(buffer.data(), buffer.size());
    _unread.remove_prefix(filled);
    if (_taken) *_taken += filled;
    return filled;
  }

 private:
  std::string_view _unread;
  byte_counter* _taken;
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
