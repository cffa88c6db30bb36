#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

/// Cuts lines into pieces between events. Protobuf has no marks to start from, and a walk over all
/// events would hold up the other threads. So it guesses, and checks each guess afterwards.
class line_cutter {
 public:
  explicit line_cutter(std::span<std::string_view const> lines) : _lines{lines} {}

  /// Sets the line and the bytes of the next piece; false at the end.
  bool cut(line_piece& piece);

  /// Takes the pieces in order. One is right if it starts where the one before it ended, and
  /// `is_decoded` to its last byte. Otherwise it gets the right bytes, and must be decoded again.
  /// @throws protozero::exception
  bool confirm(line_piece& piece, bool is_decoded);

 private:
  std::span<std::string_view const> _lines;
  std::uint32_t _line = 0;
  std::size_t _cut_bytes = 0;
  alignas(64) std::uint32_t _confirmed_line = 0;  ///< Apart, since another thread may be cutting.
  std::size_t _confirmed_bytes = 0;
};

}  // namespace memprof::readers::xplane
