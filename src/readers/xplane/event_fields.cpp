#include "readers/xplane/event_fields.hpp"

#include <bit>

#include "readers/unaligned.hpp"

// The usual fields are taken apart a word at a time, with no branch on a number's length. The
// rest, and all that is malformed, is left to protozero.

namespace memprof::readers::xplane {
namespace {

/// How far past an event's end the usual ways may read.
constexpr std::ptrdiff_t look_ahead = 24;

constexpr auto word_at = number_at<std::uint64_t>;

struct varint {
  std::uint64_t value;
  std::ptrdiff_t length;  ///< Over 8 if it does not fit a word; `value` is then its first 56 bits.
};

inline varint varint_at(char const* at) {
  auto word = word_at(at);
  auto const last_bytes = ~word & 0x8080'8080'8080'8080;
  word &= (last_bytes ^ (last_bytes - 1)) & 0x7F7F'7F7F'7F7F'7F7F;
  // Each step closes the gaps between neighbours, by taking off what the upper one is too large.
  word -= (word & 0x7F00'7F00'7F00'7F00) >> 1;
  word -= 3 * ((word & 0x3FFF'0000'3FFF'0000) >> 2);
  word = static_cast<std::uint32_t>(word) | word >> 32 << 28;
  return {word, std::countr_zero(last_bytes) / 8 + 1};
}

/// Negative numbers and hashed ids take nine or ten bytes. One that takes more fits no stat.
inline varint long_varint_at(char const* at) {
  auto const [low, length] = varint_at(at);
  if (length <= 8) return {low, length};
  auto const high = varint_at(at + 8);
  return {low | high.value << 56, high.length <= 2 ? 8 + high.length : INT32_MAX};
}

constexpr bool holds_varint(std::uint32_t type) {
  constexpr auto types = std::uint64_t{1} << key::stat_int64 |
                         std::uint64_t{1} << key::stat_uint64 |
                         std::uint64_t{1} << key::stat_reference;
  return type < 64 && (types >> type & 1) != 0;
}

}  // namespace

event_fields::event_fields(vocabulary const& words) : _words{words} {
  for (std::size_t id = 0; id < _roles_of_short_ids.size(); ++id) {
    _roles_of_short_ids[id] = static_cast<std::uint8_t>(words.stats[id].role);
  }
}

inline char const* event_fields::take_usual_numbers(char const* at, char const* end) {
  for (std::uint32_t field = 1; field <= _numbers.size(); ++field) {
    if (at == end || static_cast<std::uint8_t>(*at) != key::varint(field)) continue;
    bool const is_short_id = field == 1 && (at[1] & 0x80) == 0;
    auto const [value, length] =
        is_short_id ? varint{word_at(at + 1) & 0xFF, 1} : varint_at(at + 1);
    if (length > 8 || length >= end - at) break;
    _numbers[field - 1] = value;
    at += 1 + length;
  }
  return at;
}

/// A key, a length of one byte, an id of one or two, and then a number.
inline char const* event_fields::take_usual_stats(char const* at, char const* end) {
  auto present = _present;
  auto const keep = [&](std::size_t role, std::uint64_t bits, std::uint32_t type) {
    _stats[role] = {bits, at, type};
    present |= 1U << role;
  };
  while (at != end) {
    auto const head = word_at(at);
    // Half of all stats are an integer or a reference below 128.
    constexpr std::uint64_t shortest = key::stat_id << 16 | 4 << 8 | key::event_stat;
    if (auto const fixed = head & 0x80'FF'80'FF'FF'FF;
        (fixed == (std::uint64_t{key::stat_int64} << 32 | shortest) ||
         fixed == (std::uint64_t{key::stat_reference} << 32 | shortest)) &&
        end - at >= 6) {
      at += 6;
      keep(_roles_of_short_ids[head >> 24 & 0x7F], head >> 40 & 0xFF, head >> 32 & 0xFF);
      continue;
    }
    auto const length = static_cast<std::ptrdiff_t>(head >> 8 & 0xFF) + 2;
    if ((head & 0xFF'80'FF) != (key::stat_id << 16 | key::event_stat) || length > end - at) break;
    std::size_t role = _roles_of_short_ids[head >> 24 & 0x7F];
    auto const* value = at + 5;
    if ((head >> 24 & 0x80) != 0) {
      if ((head >> 32 & 0x80) != 0) break;
      role = index(_words.stats[(head >> 24 & 0x7F) | (head >> 32 & 0x7F) << 7].role);
      ++value;
    }
    std::uint32_t const type = static_cast<std::uint8_t>(value[-1]);
    if (type != key::stat_int64 && type != key::stat_double && !holds_varint(type)) break;
    auto const number =
        type == key::stat_double ? varint{word_at(value), 8} : long_varint_at(value);
    if (value - at + number.length != length) break;
    at += length;
    keep(role, number.value, type);
  }
  _present = present;
  return at;
}

void event_fields::take_any_stat(std::string_view bytes) {
  std::uint64_t id = 0;
  stat found{.end = bytes.data() + bytes.size()};
  for (protozero::pbf_reader fields{bytes.data(), bytes.size()}; fields.next();) {
    auto const field = fields.tag_and_type();
    if (field == key::stat_id) {
      id = fields.get_uint64();
    } else if (holds_varint(field)) {
      found = {fields.get_uint64(), found.end, field};
    } else if (field == key::stat_double) {
      found = {fields.get_fixed64(), found.end, field};
    } else if (field == key::stat_string) {
      auto const text = fields.get_view();
      found = {text.size(), text.data() + text.size(), field};
    } else {
      fields.skip();
    }
  }
  auto const role = index(_words.stats[id].role);
  _stats[role] = found;
  _present |= 1U << role;
}

[[gnu::noinline]] char const* event_fields::take_any_field(char const* at, char const* end) {
  protozero::pbf_reader fields{at, static_cast<std::size_t>(end - at)};
  fields.next();
  switch (fields.tag_and_type()) {
    case key::event_id:
    case key::event_offset_ps:
    case key::event_duration_ps: {
      auto& number = _numbers[fields.tag() - 1];
      number = fields.get_uint64();
      break;
    }
    case key::event_stat: {
      auto const message = fields.get_view();
      take_any_stat({message.data(), message.size()});
      break;
    }
    default: fields.skip();
  }
  return end - fields.length();
}

void event_fields::decode(std::string_view bytes, std::string_view readable) {
  _numbers = {};
  _present = 0;
  auto const* at = bytes.data();
  auto const* const end = at + bytes.size();
  bool const may_look_ahead = readable.data() + readable.size() - end >= look_ahead;
  if (may_look_ahead) at = take_usual_stats(take_usual_numbers(at, end), end);
  while (at != end) {
    at = take_any_field(at, end);
    if (may_look_ahead) at = take_usual_stats(at, end);
  }
}

}  // namespace memprof::readers::xplane
