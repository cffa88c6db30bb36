#pragma once

#include <bit>
#include <cstddef>

#include "readers/json/tokens.hpp"

namespace memprof::readers::json {

/// Finds where values end in padded text, with one of the classes of byte_blocks.hpp. Each function
/// returns the end of the value that starts at `at`, or null at anything wrong or unusual.
template <typename Blocks>
class value_skipper {
 public:
  explicit value_skipper(char const* end) : _end{end} {}

  bool has_met_escapes() const { return _has_met_escapes; }

  char const* string(char const* at) {
    for (++at;; at += 2) {
      at = find_first(at, [](char const* block) {
        return Blocks::equal(block, '"') | Blocks::equal(block, '\\') | controls(block);
      });
      if (at >= _end) return nullptr;
      if (*at == '"') return at + 1;
      if (*at != '\\' || static_cast<signed char>(at[1]) < ' ') return nullptr;
      _has_met_escapes = true;
    }
  }

  /// A number, or a word such as `null`.
  char const* scalar(char const* at) const {
    auto const* stop = find_first(
        at, [](char const* block) { return Blocks::within(block, '-', '9') ^ Blocks::all; });
    while (stop < _end && ((*stop >= 'a' && *stop <= 'z') || (*stop >= '-' && *stop <= '9')))
      ++stop;
    return stop == at || stop >= _end ? nullptr : stop;
  }

  /// An array, or an object without objects in it.
  char const* container(char const* at) { return *at == '[' ? array(at) : object(at); }

 private:
  static std::uint32_t controls(char const* block) { return Blocks::within(block, 0, 0x1F); }

  /// The first byte for which `test` holds. Without one, it returns the end or somewhat more.
  char const* find_first(char const* at, auto test) const {
    for (; at < _end; at += Blocks::bytes) {
      if (auto const found = test(at)) return at + std::countr_zero(found);
    }
    return at;
  }

  char const* skip_spaces(char const* at) const {
    while (at < _end && is_space(*at)) ++at;
    return at;
  }

  /// By its brackets alone, as simdjson does. That is thrown off by a colon or a leading comma, so
  /// those are left to it, and with them all objects.
  char const* array(char const* at) {
    if (*skip_spaces(at + 1) == ',') return nullptr;
    for (std::size_t depth = 0; at != nullptr;) {
      at = find_first(at, [](char const* block) {
        return Blocks::equal(block, '"') | Blocks::equal(block, ':') | controls(block) |
               Blocks::within(block, '[', ']') | Blocks::within(block, '{', '}');
      });
      if (at >= _end) return nullptr;
      if (*at == '"') {
        at = string(at);
        continue;
      }
      if (*at == '[') {
        ++depth;
      } else if (*at == ']') {
        if (--depth == 0) return at + 1;
      } else if (!is_space(*at)) {
        return nullptr;
      }
      ++at;
    }
    return nullptr;
  }

  char const* member(char const* at) {
    at = *at == '"' ? string(at) : nullptr;
    if (!at) return nullptr;
    at = skip_spaces(at);
    if (*at != ':') return nullptr;
    at = skip_spaces(at + 1);
    if (*at == '"') return string(at);
    return *at == '[' ? array(at) : scalar(at);
  }

  char const* object(char const* at) {
    at = skip_spaces(at + 1);
    if (*at == '}') return at + 1;
    while (true) {
      at = member(at);
      if (!at) return nullptr;
      at = skip_spaces(at);
      if (*at != ',') return *at == '}' ? at + 1 : nullptr;
      at = skip_spaces(at + 1);
    }
  }

  char const* _end;
  bool _has_met_escapes = false;
};

}  // namespace memprof::readers::json
