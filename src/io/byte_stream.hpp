#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace memprof::io {

/// Why a stream ended early.
struct stream_damage {
  std::string cause;        ///< Empty if it has not.
  bool is_corrupt = false;  ///< If so, any of the bytes before may be wrong.
  bool is_cut_short = false;
};

/// Bytes that can be read once, in order.
class byte_stream {
 public:
  virtual ~byte_stream() = default;

  /// Fills `buffer`, short only at the end. Damage ends the stream early, and sets `damage`.
  /// @throws input_error if the system cannot read, or a limit is exceeded
  virtual std::size_t read(std::span<char> buffer) = 0;

  virtual stream_damage damage() const { return {}; }
  /// How much of the file itself has been read.
  virtual std::uint64_t stored_bytes() const = 0;
};

/// A stream whose first bytes can be looked at before they are read.
class peekable_stream final : public byte_stream {
 public:
  peekable_stream(std::unique_ptr<byte_stream> source, std::size_t head_bytes);

  std::string_view head() const { return _head; }
  std::size_t read(std::span<char> buffer) override;
  stream_damage damage() const override { return _source->damage(); }
  std::uint64_t stored_bytes() const override { return _source->stored_bytes(); }

 private:
  std::unique_ptr<byte_stream> _source;
  std::string _head;
  std::size_t _head_read = 0;
};

/// A writer that crashed, or a copy that took its room first, leaves zeros rather than a short
/// file.
constexpr std::string_view without_final_zeros(std::string_view bytes) {
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

using byte_counter = std::atomic<std::uint64_t>;

/// Reads a descriptor that the caller keeps open, and adds what it reads to `taken`, if given.
std::unique_ptr<byte_stream> descriptor_stream(int descriptor, byte_counter* taken);
/// Likewise, of bytes that the caller keeps.
std::unique_ptr<byte_stream> memory_stream(std::string_view bytes, byte_counter* taken);

}  // namespace memprof::io
