#include "render/data/json_stream.hpp"

#include <fmt/format.h>

#include <cmath>

#include "render/escape.hpp"

namespace memprof::render {

json_stream& json_stream::key(std::string_view name) {
  value(name);
  _text += ':';
  _needs_comma = false;
  return *this;
}

void json_stream::value(std::string_view text) {
  separate();
  append_json_string(_text, text);
}

void json_stream::value(double number) {
  std::isfinite(number) ? literal(fmt::to_string(number)) : null();
}

void json_stream::hexadecimal(std::uint64_t bits) { value(fmt::format("{:#x}", bits)); }

void json_stream::thousandths(std::uint64_t count) {
  literal(fmt::format("{}.{:03}", count / 1000, count % 1000));
}

void json_stream::separate() {
  if (_needs_comma) _text += ',';
  _needs_comma = true;
}

void json_stream::literal(std::string_view token) {
  separate();
  _text += token;
}

void json_stream::integer(std::int64_t number) { literal(fmt::format_int{number}.c_str()); }
void json_stream::integer(std::uint64_t number) { literal(fmt::format_int{number}.c_str()); }

void json_stream::open(char bracket) {
  separate();
  _text += bracket;
  _needs_comma = false;
  ++_depth;
}

void json_stream::close(char bracket) {
  constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
  _text += bracket;
  _needs_comma = true;
  if (--_depth == 0) _text += '\n';
  if (_depth == 0 || _text.size() >= buffer_bytes) {
    _out << _text;
    _text.clear();
  }
}

}  // namespace memprof::render
