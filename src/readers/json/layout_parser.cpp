#include "readers/json/layout_parser.hpp"

#include <algorithm>
#include <bit>

#include "readers/json/byte_block.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::json {
namespace {

/// Beyond these, the objects do not repeat.
constexpr std::size_t most_joints = 2048;
constexpr int most_alternatives = 32;

byte_block controls(byte_block bytes) { return (bytes & ~0x1F) == 0; }

/// The first byte for which `test` holds. Without one, it returns `end` or somewhat more.
template <typename Test>
char const* find_first(char const* at, char const* end, Test test) {
  for (; at < end; at += block_bytes) {
    if (auto const found = bits_of(test(load_block(at)))) return at + std::countr_zero(found);
  }
  return at;
}

// Each of these returns the end of the value that starts at `at`, or null.

inline char const* skip_string(char const* at, char const* end) {
  for (++at;; at += 2) {
    at = find_first(at, end, [](byte_block b) { return (b == '"') | (b == '\\') | controls(b); });
    if (at >= end) return nullptr;
    if (*at == '"') return at + 1;
    if (*at != '\\' || static_cast<signed char>(at[1]) < ' ') return nullptr;
  }
}

/// By its brackets alone, as simdjson does. That is thrown off by a colon or a leading comma, so
/// those are left to it, and with them all objects.
[[gnu::noinline]] char const* skip_array(char const* at, char const* end) {
  auto const* const first = std::find_if_not(at + 1, end, is_space);
  if (*first == ',') return nullptr;
  for (std::size_t depth = 0; at != nullptr;) {
    at = find_first(at, end, [](byte_block b) {
      auto const is_like_a_bracket = (b | 0x20) >= '{';  // The backslash is among those.
      return (b == '"') | (b == ':') | is_like_a_bracket | controls(b);
    });
    if (at >= end) return nullptr;
    if (*at == '"') {
      at = skip_string(at, end);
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

inline char const* skip_value(char const* at, char const* end) {
  if (*at == '"') return skip_string(at, end);
  if (*at == '[') return skip_array(at, end);
  auto const* stop = find_first(at, end, [](byte_block b) { return (b < '-') | (b > '9'); });
  while (stop < end && ((*stop >= 'a' && *stop <= 'z') || (*stop >= '-' && *stop <= '9'))) ++stop;
  return stop == at || stop >= end ? nullptr : stop;
}

/// Reads the punctuation of a joint.
struct cursor {
  /// Steps over spaces, and over `wanted` if that comes next.
  bool take(char wanted) {
    skip_spaces();
    if (!rest.starts_with(wanted)) return false;
    rest.remove_prefix(1);
    return true;
  }

  void skip_spaces() {
    while (!rest.empty() && is_space(rest.front())) rest.remove_prefix(1);
  }

  bool take_key(std::string_view& key) {
    if (!take('"')) return false;
    key = rest.substr(0, rest.find('"'));
    rest.remove_prefix(key.size());
    auto const is_plain = [](unsigned char c) { return c >= ' ' && c != '\\'; };
    return std::ranges::all_of(key, is_plain) && take('"') && take(':');
  }

  std::string_view rest;
};

}  // namespace

inline bool layout_parser::joint::matches(char const* at) const {
  auto const same = [&](std::size_t first) {
    return std::uint64_t{bits_of(load_block(at + first) == load_block(&bytes[first]))} << first;
  };
  auto equal = same(0) | same(block_bytes);
  if (length > 2 * block_bytes) equal |= same(2 * block_bytes) | same(3 * block_bytes);
  return (equal & compared) == compared;
}

bool layout_parser::parse(std::string_view text, level from, joint& found) const {
  cursor next{text};
  auto now = from;
  bool is_first = from == level::list;
  if (is_first) {
    if (!next.take(',') || !next.take('{')) return false;
    now = level::outer;
  }
  while (now != level::list) {
    if (next.take('}')) {
      now = now == level::inner ? level::outer : level::list;
      is_first = false;
      continue;
    }
    std::string_view key;
    if (!(is_first || next.take(',')) || !next.take_key(key)) return false;
    if (now == level::outer && key == _opened) {
      if (!next.take('{')) return false;
      now = level::inner;
      is_first = true;
      continue;
    }
    next.skip_spaces();
    found.key_offset = static_cast<std::uint8_t>(key.data() - text.data());
    found.key_length = static_cast<std::uint8_t>(key.size());
    break;
  }
  if (next.rest.empty()) return false;
  found.leads_to = now;
  found.length = static_cast<std::uint8_t>(text.size() - next.rest.size());
  found.compared = (std::uint64_t{1} << found.length) - 1;
  std::ranges::copy(text, found.bytes.begin());
  return true;
}

layout_parser::joint* layout_parser::learn(joint& before, char const* at) {
  joint fresh;
  if (!parse({at, fresh.bytes.size()}, before.leads_to, fresh)) return nullptr;
  // At the end: whatever was seen first is likely to be common.
  auto** link = &before.first_successor;
  int alternatives = 0;
  for (; *link; link = &(*link)->alternative) ++alternatives;
  if (alternatives == most_alternatives || _joints.size() == most_joints) {
    _joints.assign(1, {});
    return nullptr;
  }
  return *link = &_joints.emplace_back(fresh);
}

inline layout_parser::joint* layout_parser::find_or_learn(joint& before, char const* at) {
  for (auto* known = before.first_successor; known; known = known->alternative) {
    if (known->matches(at)) return known;
  }
  return learn(before, at);
}

bool layout_parser::for_each_object(std::string_view list, array_parser::visitor const& visit) {
  if (!is_utf8(list)) return false;
  while (!list.empty() && is_space(list.back())) list.remove_suffix(1);
  auto const* at = list.data();
  auto const* const end = at + list.size();
  while (at != end) {
    _outer.clear();
    _inner.clear();
    for (auto* found = &_joints.front();;) {
      found = find_or_learn(*found, at);
      if (!found || found->length > end - at) return false;
      std::string_view const key{at + found->key_offset, found->key_length};
      at += found->length;
      if (found->leads_to == level::list) break;
      auto const* const stop = skip_value(at, end);
      if (!stop) return false;
      (found->leads_to == level::outer ? _outer : _inner)
          .emplace_back(key, std::string_view{at, stop});
      at = stop;
    }
    visit(_outer, _inner);
  }
  return true;
}

}  // namespace memprof::readers::json
