#include "readers/json/repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>

#include "readers/json/parser.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::json {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr int max_depth = 256;

bool is_one_of(char c, std::string_view set) { return set.find(c) != npos; }

bool has_only_valid_escapes(std::string_view contents) {
  for (auto at = contents.find('\\'); at != npos; at = contents.find('\\', at + 2)) {
    auto const escape = contents.substr(at + 1, 5);
    bool const is_code = escape.size() == 5 && escape.front() == 'u' &&
                         std::ranges::all_of(escape.substr(1),
                                             [](unsigned char c) { return std::isxdigit(c) != 0; });
    if (!is_code && (escape.empty() || !is_one_of(escape.front(), "\"\\/bfnrt"))) return false;
  }
  return true;
}

/// The length of the valid UTF-8 character that `text` starts with, or 0.
std::size_t character_length(std::string_view text) {
  for (std::size_t length = 2; length <= 4; ++length) {
    if (is_utf8(text.substr(0, length))) return std::min(length, text.size());
  }
  return 0;
}

// NOLINTBEGIN(misc-no-recursion): bounded by max_depth
class repairer {
 public:
  repairer(std::string_view text, std::string& out) : _text{text}, _out{out} {}

  std::string_view rest() const { return _text; }
  repair_outcome outcome() const { return _outcome; }

  bool value(char closer, int depth) {
    if (!skip_to_token()) return false;
    switch (_text.front()) {
      case '{': return container('}', depth + 1);
      case '[': return container(']', depth + 1);
      case '"': return string(closer);
      default: return word();
    }
  }

  bool member(int depth) {
    if (!skip_to_token()) return false;
    if (_text.front() != '"') return fail(repair_outcome::broken);
    if (!string(':') || !skip_to_token()) return false;
    take();
    return value('}', depth);
  }

 private:
  bool fail(repair_outcome why) {
    _outcome = why;
    return false;
  }

  void note_mending() { _outcome = repair_outcome::mended; }

  void take() {
    _out += _text.front();
    _text.remove_prefix(1);
  }

  bool skip_to_token() {
    _text = skip_space(_text);
    return !_text.empty() || fail(repair_outcome::unfinished);
  }

  bool container(char closer, int depth) {
    if (depth > max_depth) return fail(repair_outcome::too_deep);
    take();
    for (int items = 0, commas = 0; skip_to_token();) {
      if (_text.front() == ',') {
        ++commas;
        _text.remove_prefix(1);
        continue;
      }
      bool const ends = _text.front() == closer;
      if (commas != (ends || items == 0 ? 0 : 1)) note_mending();
      if (ends) {
        take();
        return true;
      }
      if (items > 0 && commas == 0) return fail(repair_outcome::broken);
      if (items++ > 0) _out += ',';
      commas = 0;
      if (!(closer == '}' ? member(depth) : value(closer, depth))) return false;
    }
    return false;
  }

  bool word() {
    auto const end = _text.find_first_of(",]}");
    auto token = _text.substr(0, end);
    if (token.find_first_of(std::string_view{"\"{[:\0", 5}) != npos) {
      return fail(repair_outcome::broken);
    }
    if (end == npos) return fail(repair_outcome::unfinished);
    if (token.empty() && !_out.ends_with(':')) return fail(repair_outcome::broken);
    _text.remove_prefix(end);
    while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
    bool const is_number = !token.empty() && token.find_first_not_of("0123456789+-.eE") == npos;
    if (is_number || token == "true" || token == "false" || token == "null") {
      _out += token;
      return true;
    }
    note_mending();
    if (token.empty()) {
      _out += "null";
    } else {
      append_string(token);
    }
    return true;
  }

  /// Whether `after` can follow a string. Where the text runs out, it can.
  static bool can_follow_string(std::string_view after, char closer) {
    after = skip_space(after);
    if (after.empty()) return true;
    auto const next = skip_space(after.substr(1));
    if (closer == ':') return after.front() == ':';
    if (after.front() == closer) return next.empty() || is_one_of(next.front(), ",]}");
    if (after.front() != ',') return false;
    if (closer == ']' || next.empty() || is_one_of(next.front(), ",}")) return true;
    if (next.front() != '"') return false;
    auto const key_end = unescaped_quote(next, 1);
    return key_end == npos || can_follow_string(next.substr(key_end + 1), ':');
  }

  static bool is_escaped(std::string_view text, std::size_t at) {
    return (at - text.find_last_not_of('\\', at - 1)) % 2 == 0;
  }

  static std::size_t unescaped_quote(std::string_view text, std::size_t from) {
    auto at = text.find('"', from);
    while (at != npos && is_escaped(text, at)) at = text.find('"', at + 1);
    return at;
  }

  /// A string ends at the first quote after which the JSON makes sense.
  bool string(char closer) {
    bool has_bare_quote = false;
    for (auto end = _text.find('"', 1); end != npos; end = _text.find('"', end + 1)) {
      auto const contents = _text.substr(1, end - 1);
      // In a Windows path, a last backslash escapes nothing.
      if (is_escaped(_text, end) &&
          (closer != '}' || !can_follow_string(_text.substr(end + 1), closer) ||
           has_only_valid_escapes(contents.substr(0, contents.size() - 1)))) {
        continue;
      }
      if (can_follow_string(_text.substr(end + 1), closer)) {
        if (contents.find('\0') != npos) return fail(repair_outcome::broken);
        append_string(contents);
        _text.remove_prefix(end + 1);
        return true;
      }
      // Running on into another key means that this string lost its end.
      if (closer == ':' || (has_bare_quote && _text.substr(end + 1).starts_with(':'))) {
        return fail(repair_outcome::broken);
      }
      has_bare_quote = true;
    }
    return fail(_text.find('\0') == npos ? repair_outcome::unfinished : repair_outcome::broken);
  }

  void append_string(std::string_view contents) {
    // One bad escape shows that the writer escaped nothing, so `\t` is no tab either.
    bool const escaped = has_only_valid_escapes(contents);
    _out += '"';
    while (!contents.empty()) {
      auto const byte = static_cast<unsigned char>(contents.front());
      std::size_t length = 1;
      if (byte == '\\') length = escaped ? 2 : 0;
      if (byte == '"' || byte < 0x20) length = 0;
      if (byte >= 0x80) length = character_length(contents);
      if (length > 0) {
        _out += contents.substr(0, length);
      } else {
        note_mending();
        fmt::format_to(std::back_inserter(_out), "\\u{:04x}", byte < 0x80 ? byte : 0xFFFDU);
      }
      contents.remove_prefix(std::max<std::size_t>(length, 1));
    }
    _out += '"';
  }

  std::string_view _text;
  std::string& _out;
  repair_outcome _outcome = repair_outcome::valid;
};
// NOLINTEND(misc-no-recursion)

template <typename Step>
repair_outcome attempt(std::string_view& text, std::string& out, Step step) {
  auto const length = out.size();
  repairer work{text, out};
  if (step(work)) {
    text = work.rest();
  } else {
    out.resize(length);
  }
  return work.outcome();
}

}  // namespace

repair_outcome repair_value(std::string_view& text, std::string& out) {
  return attempt(text, out, [](repairer& work) { return work.value(']', 0); });
}

repair_outcome repair_member(std::string_view& text, std::string& out) {
  return attempt(text, out, [](repairer& work) { return work.member(0); });
}

}  // namespace memprof::readers::json
