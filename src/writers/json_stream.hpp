#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ostream>
#include <string>

#include "writers/escape.hpp"

namespace memprof::writers {

/// Writes one compact JSON document, and takes care of the commas.
class json_stream {
 public:
  explicit json_stream(std::ostream& out) : _out{out} {}

  template <typename Body>
  void object(Body body) {
    enclose('{', body, '}');
  }

  /// An array with one element, written by `each`, for each item.
  template <typename Range, typename Each>
  void array(Range const& items, Each each) {
    enclose(
        '[',
        [&] {
          for (auto const& item : items) each(item);
        },
        ']');
  }

  /// An array whose elements `each` writes, given their index.
  template <typename Each>
  void indexed(std::size_t count, Each each) {
    enclose(
        '[',
        [&] {
          for (std::size_t index = 0; index < count; ++index) each(index);
        },
        ']');
  }

  /// An array of these values.
  void tuple(auto const&... values) {
    enclose('[', [&] { (value(values), ...); }, ']');
  }

  json_stream& key(std::string_view name) {
    value(name);
    _text += ':';
    _needs_comma = false;
    return *this;
  }

  void value(std::string_view text) {
    separate();
    append_json_string(_text, text);
  }
  void value(std::integral auto number) { literal(number); }
  void value(double number) { std::isfinite(number) ? literal(number) : literal("null"); }
  /// Exact, where a double would round.
  void thousandths(std::uint64_t count) {
    literal(fmt::format("{}.{:03}", count / 1000, count % 1000));
  }
  template <typename T>
  void value(std::optional<T> const& maybe) {
    maybe ? value(*maybe) : literal("null");
  }

  template <typename T>
  void field(std::string_view name, T const& content) {
    key(name).value(content);
  }

 private:
  static constexpr std::size_t buffer_bytes = std::size_t{64} << 10;

  void separate() {
    if (_needs_comma) _text += ',';
    _needs_comma = true;
  }

  void literal(auto const& token) {
    separate();
    fmt::format_to(std::back_inserter(_text), "{}", token);
  }

  template <typename Body>
  void enclose(char open, Body body, char close) {
    separate();
    _text += open;
    _needs_comma = false;
    ++_depth;
    body();
    _text += close;
    _needs_comma = true;
    if (--_depth == 0) _text += '\n';
    if (_depth == 0 || _text.size() >= buffer_bytes) {
      _out << _text;
      _text.clear();
    }
  }

  std::ostream& _out;
  std::string _text;
  int _depth = 0;
  bool _needs_comma = false;
};

}  // namespace memprof::writers
