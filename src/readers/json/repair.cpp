#include "readers/json/repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <optional>
#include <utility>

#include "model/limits.hpp"
#include "readers/json/parser.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::json {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_one_of(char c, std::string_view set) { return set.find(c) != npos; }

/// The code in the `\uXXXX` that `text` starts with.
std::optional<unsigned> escaped_code(std::string_view text) {
  unsigned code = 0;
  bool const is_one =
      text.size() >= 6 && text.starts_with("\\u") &&
      std::from_chars(text.data() + 2, text.data() + 6, code, 16).ptr == text.data() + 6;
  return is_one ? std::optional{code} : std::nullopt;
}

/// Looks for an escape that JSON lacks, and never twice at the same text.
class escape_checker {
 public:
  explicit escape_checker(std::string_view text) : _text{text} {}

  /// Of those that start before `end`, which must not decrease.
  bool all_valid_before(std::size_t end) {
    while ((_at = std::min(_text.substr(0, end).find('\\', _at), std::max(_at, end))) < end) {
      auto const escape = _text.substr(_at);
      if (!escaped_code(escape) && (escape.size() < 2 || !is_one_of(escape[1], "\"\\/bfnrt"))) {
        return false;
      }
      _at += 2;
    }
    return true;
  }

 private:
  std::string_view _text;
  std::size_t _at = 0;
};

/// The length of the valid escape that `text` starts with; 0 if it is half a surrogate pair, as
/// Python writes for a byte that is not UTF-8.
std::size_t escape_length(std::string_view text) {
  auto const half = [](std::string_view escape) { return escaped_code(escape).value_or(0) >> 10; };
  constexpr unsigned high = 0xD800 >> 10;
  constexpr unsigned low = 0xDC00 >> 10;
  if (half(text) == high) return half(text.substr(6)) == low ? 12 : 0;
  return half(text) == low ? 0 : 2;
}

/// Whether `token` is a number by JSON's grammar, and fits 64 bits.
bool is_number(std::string_view token) {
  auto rest = token.substr(token.starts_with('-') ? 1 : 0);
  auto const take_digits = [&rest] {
    auto const count = std::min(rest.find_first_not_of("0123456789"), rest.size());
    rest.remove_prefix(count);
    return count;
  };
  auto const take_one_of = [&rest](std::string_view set) {
    bool const found = !rest.empty() && is_one_of(rest.front(), set);
    if (found) rest.remove_prefix(1);
    return found;
  };
  auto const fits = [token](auto number) {
    return std::from_chars(token.begin(), token.end(), number).ec == std::errc{};
  };
  if (!take_one_of("0") && take_digits() == 0) return false;
  if (rest.empty()) return fits(std::int64_t{}) || fits(std::uint64_t{});
  if (take_one_of(".") && take_digits() == 0) return false;
  if (take_one_of("eE")) {
    take_one_of("+-");
    if (take_digits() == 0) return false;
  }
  return rest.empty() && fits(0.0);
}

/// The length of the valid UTF-8 character that `text` starts with, or 0.
std::size_t character_length(std::string_view text) {
  for (std::size_t length = 2; length <= 4; ++length) {
    if (is_utf8(text.substr(0, length))) return std::min(length, text.size());
  }
  return 0;
}

// NOLINTBEGIN(misc-no-recursion): bounded by limits::nesting
class repairer {
 public:
  repairer(std::string_view text, std::string& out, int outer_levels = 0)
      : _text{text}, _out{out}, _outer_levels{outer_levels} {}

  std::string_view rest() const { return _text; }
  repair_outcome outcome() const { return _outcome; }
  std::int64_t mended_records() const { return _mended_records; }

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
    model::limits::nesting.enforce(static_cast<std::uint64_t>(depth));
    take();
    auto whole_items_end = _out.size();
    if (take_items(closer, depth, whole_items_end)) return true;
    if (depth > _outer_levels) return false;
    _out.resize(whole_items_end);
    _out += closer;
    return true;
  }

  bool take_items(char closer, int depth, std::size_t& whole_items_end) {
    for (std::size_t items = 0, commas = 0; succeeded(_outcome) && skip_to_token();) {
      if (_text.front() == ',') {
        ++commas;
        _text.remove_prefix(1);
        continue;
      }
      bool const ends = _text.front() == closer;
      if (commas != (ends || items == 0 ? 0U : 1U)) note_mending();
      if (ends) {
        take();
        return true;
      }
      if (items > 0 && commas == 0) return fail(repair_outcome::broken);
      if (items++ > 0) _out += ',';
      commas = 0;
      if (!(closer == '}' ? member(depth) : value(closer, depth))) return false;
      whole_items_end = _out.size();
      if (depth <= _outer_levels && _outcome == repair_outcome::mended) {
        ++_mended_records;
        _outcome = repair_outcome::valid;
      }
    }
    return false;
  }

  bool word() {
    auto const end = _text.find_first_of(std::string_view{",]}\"{[\0", 7});
    if (end == npos) return fail(repair_outcome::unfinished);
    if (!is_one_of(_text[end], ",]}")) return fail(repair_outcome::broken);
    auto token = _text.substr(0, end);
    if (token.empty() && !_out.ends_with(':')) return fail(repair_outcome::broken);
    _text.remove_prefix(end);
    while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
    if (is_number(token) || token == "true" || token == "false" || token == "null") {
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
    escape_checker escapes{_text};
    for (auto end = _text.find('"', 1); end != npos; end = _text.find('"', end + 1)) {
      auto const contents = _text.substr(1, end - 1);
      // In a Windows path, a last backslash escapes nothing.
      if (is_escaped(_text, end) &&
          (closer != '}' || !can_follow_string(_text.substr(end + 1), closer) ||
           escapes.all_valid_before(end - 1))) {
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
    bool const escaped = escape_checker{contents}.all_valid_before(contents.size());
    _out += '"';
    while (!contents.empty()) {
      auto const byte = static_cast<unsigned char>(contents.front());
      std::size_t length = 1;
      if (byte == '\\') length = escaped ? escape_length(contents) : 0;
      if (byte == '"' || byte < 0x20) length = 0;
      if (byte >= 0x80) length = character_length(contents);
      if (length > 0) {
        _out += contents.substr(0, length);
      } else if (byte == '\\' && escaped) {
        note_mending();
        _out += "\\ufffd";
        length = 6;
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
  int _outer_levels;
  std::int64_t _mended_records = 0;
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

repaired_document repair_document(std::string_view text, int levels) {
  repaired_document made;
  made.text.reserve(text.size() + padding);
  repairer work{text, made.text, levels};
  if (!work.value(']', 0)) made.text.clear();
  made.outcome = work.outcome();
  made.mended_records = work.mended_records() + (made.outcome == repair_outcome::mended ? 1 : 0);
  made.rest = work.rest();
  return made;
}

}  // namespace memprof::readers::json
