#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace memprof::io {

/// Bytes that can be read once, in order.
class byte_stream {
 public:
  virtual ~byte_stream() = default;

  /// Fills `buffer`, short only at the end. Damage ends the stream early, and sets `damage`.
  /// @throws input_error if the system cannot read
  virtual std::size_t read(std::span<char> buffer) = 0;

  /// Why the stream ended early; empty if it has not.
  virtual std::string damage() const { return {}; }
};

/// A stream whose first bytes can be looked at before they are read.
class peekable_stream final : public byte_stream {
 public:
  peekable_stream(std::unique_ptr<byte_stream> source, std::size_t head_bytes);

  std::string_view head() const { return _head; }
  std::size_t read(std::span<char> buffer) override;
  std::string damage() const override { return _source->damage(); }

 private:
  std::unique_ptr<byte_stream> _source;
  std::string _head;
  std::size_t _head_read = 0;
};

using byte_counter = std::atomic<std::uint64_t>;

/// Reads a descriptor that the caller keeps open, and adds what it reads to `taken`, if given.
std::unique_ptr<byte_stream> descriptor_stream(int descriptor, byte_counter* taken);
/// Likewise, of bytes that the caller keeps.
std::unique_ptr<byte_stream> memory_stream(std::string_view bytes, byte_counter* taken);

}  // namespace memprof::io
