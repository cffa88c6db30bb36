#pragma once

#include <algorithm>
#include <cstdint>
#include <protozero/varint.hpp>
#include <string_view>

namespace memprof::readers::xplane {

/// Walks the outer messages, whose fields can be longer than protozero's 32-bit lengths allow.
/// @throws protozero::exception
class long_message {
 public:
  explicit long_message(std::string_view bytes) : _at{bytes.data()}, _end{_at + bytes.size()} {}

  /// Steps over the next field; false at the end.
  bool next() {
    if (!next_of_prefix()) return false;
    if (_missing > 0) throw protozero::end_of_buffer_exception{};
    return true;
  }

  /// The same for a message that may be cut: `value` is then whatever there is.
  bool next_of_prefix() {
    if (_at == _end) return false;
    _key = protozero::decode_varint(&_at, _end);
    if (_key < 8) throw protozero::invalid_tag_exception{};
    std::uint64_t length = 0;
    switch (_key & 7) {
      case 0: protozero::skip_varint(&_at, _end); break;
      case 1: length = 8; break;
      case 2: length = protozero::decode_varint(&_at, _end); break;
      case 5: length = 4; break;
      default: throw protozero::unknown_pbf_wire_type_exception{};
    }
    _value = {_at, std::min(length, static_cast<std::uint64_t>(_end - _at))};
    _missing = length - _value.size();
    _at += _value.size();
    return true;
  }

  std::uint64_t key() const { return _key; }
  std::string_view value() const { return _value; }
  /// How many bytes of `value` lie beyond the end.
  std::uint64_t missing() const { return _missing; }
  std::string_view rest() const { return {_at, _end}; }

 private:
  char const* _at;
  char const* _end;
  std::uint64_t _key = 0;
  std::string_view _value;
  std::uint64_t _missing = 0;
};

}  // namespace memprof::readers::xplane
