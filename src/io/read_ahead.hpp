#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "io/side_task.hpp"

namespace memprof::io {

/// A window that slides over a file, for a serial parser. Another thread reads and decompresses
/// the next block meanwhile.
class read_ahead {
 public:
  explicit read_ahead(input_file& file);

  /// `unread`, the end of the last window, followed by more bytes; by none only at the end.
  /// @throws input_error
  std::string_view extend(std::string_view unread);

  /// How much of the file itself the windows so far were made from.
  std::uint64_t stored_bytes() const { return _stored_bytes; }

 private:
  void start_reading();

  input_file& _file;
  model::column<char> _window;
  model::column<char> _next;  ///< Room for the unread bytes, then a block.
  std::size_t _next_bytes = 0;
  std::uint64_t _stored_bytes = 0;
  side_task _reading;
};

}  // namespace memprof::io
