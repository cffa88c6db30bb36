#include "readers/xplane/line_cutter.hpp"

#include <algorithm>
#include <utility>

#include "model/fuzzing.hpp"
#include "readers/xplane/long_message.hpp"
#include "readers/xplane/schema.hpp"

namespace memprof::readers::xplane {
namespace {

/// Small enough that a piece is still in cache when the next stage takes it.
constexpr std::size_t piece_bytes = model::is_fuzzing ? 256 : std::size_t{128} << 10;

/// Stats have the same key within an event, and also start with an id. But none has an offset next.
bool starts_with_events(std::string_view bytes) {
  constexpr int enough = 3;
  try {
    long_message fields{bytes};
    for (int i = 0; i < enough; ++i) {
      if (!fields.next_of_prefix() || fields.key() != key::line_event) return false;
      long_message event{fields.value()};
      if (!event.next_of_prefix() || event.key() != key::event_id || !event.next_of_prefix() ||
          event.key() != key::event_offset_ps) {
        return false;
      }
    }
    return true;
  } catch (protozero::exception const&) {
    return false;
  }
}

/// Soon after `from`; or just there, if nothing looks like an event.
std::size_t likely_event_start(std::string_view line, std::size_t from) {
  constexpr int most_tries = 64;
  auto const near = line.substr(0, from + piece_bytes);
  auto at = near.find(static_cast<char>(key::line_event), from);
  for (int i = 0; i < most_tries && at != std::string_view::npos; ++i) {
    if (starts_with_events(line.substr(at))) return at;
    at = near.find(static_cast<char>(key::line_event), at + 1);
  }
  return std::min(from, line.size());
}

}  // namespace

bool line_cutter::cut(line_piece& piece) {
  for (; _line < _lines.size() && _cut_bytes == _lines[_line].size(); ++_line) _cut_bytes = 0;
  if (_line == _lines.size()) return false;
  auto const begin =
      std::exchange(_cut_bytes, likely_event_start(_lines[_line], _cut_bytes + piece_bytes));
  piece.line = _line;
  piece.bytes = _lines[_line].substr(begin, _cut_bytes - begin);
  return true;
}

bool line_cutter::confirm(line_piece& piece, bool is_decoded) {
  if (std::exchange(_confirmed_line, piece.line) != piece.line) _confirmed_bytes = 0;
  auto const rest = _lines[piece.line].substr(_confirmed_bytes);
  bool const is_right = is_decoded && piece.bytes.data() == rest.data();
  if (!is_right) {
    long_message fields{rest};
    while (fields.rest().data() < piece.bytes.data() + piece.bytes.size()) fields.next();
    piece.bytes = rest.substr(0, rest.size() - fields.rest().size());
  }
  _confirmed_bytes += piece.bytes.size();
  return is_right;
}

}  // namespace memprof::readers::xplane
