#pragma once

#include <fmt/compile.h>

#include <ostream>
#include <string_view>

namespace memprof::generate {

/// Gathers small pieces, since a stream is slow to take them one by one.
class output_buffer {
 public:
  explicit output_buffer(std::ostream& out) : _out{out} {}

  void append(std::string_view bytes) { _bytes.append(bytes); }

  /// Takes an `FMT_COMPILE` pattern.
  void print(auto const& pattern, auto const&... values) {
    fmt::format_to(fmt::appender{_bytes}, pattern, values...);
  }

  std::size_t size() const { return _bytes.size(); }
  bool is_full() const { return size() >= std::size_t{64} << 10; }

  void flush() {
    _out.write(_bytes.data(), static_cast<std::streamsize>(size()));
    _bytes.clear();
  }
  void flush_if_full() {
    if (is_full()) flush();
  }

 private:
  std::ostream& _out;
  fmt::memory_buffer _bytes;
};

}  // namespace memprof::generate
