#include "readers/json/layout_parser.hpp"

#include <algorithm>

#include "readers/json/byte_blocks.hpp"
#include "readers/json/tokens.hpp"
#include "readers/json/value_skipper.hpp"

namespace memprof::readers::json {
namespace {

/// Beyond these, the objects do not repeat.
constexpr std::size_t most_separators = 2048;
constexpr int most_alternatives = 32;

/// Reads the punctuation of a separator.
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

template <typename Blocks>
bool layout_parser::separator::matches(char const* at) const {
  constexpr std::size_t half = padding / 2;
  auto const same_in_half = [&](std::size_t first) {
    std::uint64_t same = 0;
    for (auto i = first; i < first + half; i += Blocks::bytes) {
      same |= std::uint64_t{Blocks::same(at + i, &bytes[i])} << i;
    }
    return same;
  };
  auto same = same_in_half(0);
  if (length > half) same |= same_in_half(half);
  return (same & compared) == compared;
}

inline std::size_t layout_parser::separator::predict_length(std::size_t measured) {
  constexpr std::uint32_t steady = 8;
  if (repeats >= steady && measured == value_length) [[likely]] {
    // Read anew, or the compiler would return `measured`, and the next load would wait for that.
    return *static_cast<std::size_t volatile*>(&value_length);
  }
  repeats = (repeats + 1) * static_cast<std::uint32_t>(measured == value_length);
  return value_length = measured;
}

bool layout_parser::parse(std::string_view text, separator const& before, separator& found) const {
  cursor next{text};
  auto now = before.leads_to;
  found.filled = before.filled;
  bool is_first = now == level::list;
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
    if (now == level::outer && key == _wanted.opened) {
      if (!next.take('{')) return false;
      now = level::inner;
      is_first = true;
      continue;
    }
    next.skip_spaces();
    found.slot = static_cast<std::uint8_t>(
        now == level::outer ? _wanted.outer_slot(key) : _wanted.inner_slot(key, before.filled));
    found.filled |= 1U << found.slot;
    break;
  }
  if (next.rest.empty()) return false;
  found.leads_to = now;
  found.length = static_cast<std::uint8_t>(text.size() - next.rest.size());
  found.compared = (std::uint64_t{1} << found.length) - 1;
  std::ranges::copy(text, found.bytes.begin());
  return true;
}

[[gnu::noinline]] layout_parser::separator* layout_parser::learn(separator& before,
                                                                 char const* at) {
  separator fresh;
  if (!parse({at, fresh.bytes.size()}, before, fresh)) return nullptr;
  // At the end: whatever was seen first is likely to be common.
  auto** link = &before.first_successor;
  int alternatives = 0;
  for (; *link; link = &(*link)->alternative) ++alternatives;
  if (alternatives == most_alternatives || _separators.size() == most_separators) {
    _separators.assign(1, {});
    return nullptr;
  }
  return *link = &_separators.emplace_back(fresh);
}

template <typename Blocks>
bool layout_parser::take_object_with(std::string_view& list) {
  auto const* at = list.data();
  auto const* const end = at + list.size();
  value_skipper<Blocks> skip{end};
  _containers.clear();
  auto* found = &_separators.front();
  while (true) {
    auto* known = found->first_successor;
    while (known && !known->matches<Blocks>(at)) known = known->alternative;
    found = known ? known : learn(*found, at);
    if (!found || found->length > end - at) return false;
    at += found->length;
    if (found->leads_to == level::list) break;

    char const* stop = nullptr;
    if (*at == '"') {
      stop = skip.string(at);
    } else if (*at != '[' && *at != '{') {
      stop = skip.scalar(at);
    } else {
      stop = skip.container(at);
      if (stop) _containers.emplace_back(at, stop);
    }
    if (!stop) return false;
    stop = at + found->predict_length(static_cast<std::size_t>(stop - at));
    _picked.values[found->slot] = {at, stop};
    at = stop;
  }
  _picked.filled = found->filled;
  _has_escapes = skip.has_met_escapes();
  list = {at, end};
  return true;
}

#ifdef MEMPROF_AVX2
[[MEMPROF_AVX2, gnu::flatten]] bool layout_parser::take_object_with_avx2(std::string_view& list) {
  return take_object_with<avx2_blocks>(list);
}
#endif

layout_parser::layout_parser(picks wanted, [[maybe_unused]] instructions allowed)
    : _wanted{wanted} {
#ifdef MEMPROF_AVX2
  _uses_avx2 = allowed == instructions::best && avx2_blocks::can_run();
#endif
}

bool layout_parser::take_object(std::string_view& list) {
#ifdef MEMPROF_AVX2
  if (_uses_avx2) return take_object_with_avx2(list);
#endif
  return take_object_with<portable_blocks>(list);
}

}  // namespace memprof::readers::json
