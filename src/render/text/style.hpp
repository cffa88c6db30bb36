#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

// How text is shown on a terminal. A stream that was given no style gets plain text, uncut.

namespace memprof::render {

struct text_style {
  std::size_t columns = 0;  ///< 0 for no limit.
  bool has_colour = false;
};

void set_style(std::ostream& out, text_style style);
text_style style_of(std::ostream& out);

enum class tone : std::uint8_t { strong, faint, good, doubtful, bad, accent };

/// `text` must be printable already.
std::string painted(std::ostream& out, tone how, std::string_view text);

/// Takes leading folders from the longest path in `text` until it has at most `width` characters,
/// or only the file's name is left.
std::string with_shorter_path(std::string_view text, std::size_t width);

std::size_t width_of(std::string_view text);

}  // namespace memprof::render
