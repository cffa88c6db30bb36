#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

struct isal_zstream;

namespace memprof::render {

/// Compresses into one gzip member.
class gzip_stream {
 public:
  explicit gzip_stream(std::ostream& out);
  ~gzip_stream();

  /// @throws output_error
  void write(std::string_view bytes, bool are_last);

 private:
  std::ostream& _out;
  std::unique_ptr<isal_zstream> _state;
  std::vector<std::uint8_t> _tables;
};

std::string gzip(std::string_view bytes);

}  // namespace memprof::render
