#pragma once

#include <cstdint>
#include <string_view>

#include "readers/unaligned.hpp"

namespace memprof::readers::snapshot {

enum class opcode : std::uint8_t {
  zero = 0,  ///< Not one; it is what fills a file after a crash.
  mark = '(',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  none = 'N',
  float8 = 'G',
  int1 = 'K',
  int2 = 'M',
  int4 = 'J',
  long1 = 0x8A,
  long4 = 0x8B,
  true_value = 0x88,
  false_value = 0x89,
  text1 = 0x8C,
  text4 = 'X',
  text8 = 0x8D,
  old_text1 = 'U',
  old_text4 = 'T',
  bytes1 = 'C',
  bytes4 = 'B',
  bytes8 = 0x8E,
  byte_array8 = 0x96,
  empty_dict = '}',
  set_item = 's',
  set_items = 'u',
  empty_list = ']',
  append = 'a',
  appends = 'e',
  tuple0 = ')',
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  tuple = 't',
  empty_set = 0x8F,
  add_items = 0x90,
  frozen_set = 0x91,
  get1 = 'h',
  get4 = 'j',
  put1 = 'q',
  put4 = 'r',
  memoize = 0x94,
  protocol = 0x80,
  frame = 0x95,
};

/// An empty container, MEMOIZE and MARK.
inline constexpr std::string_view open_dict = "}\x94(";
inline constexpr std::string_view open_list = "]\x94(";

/// Decodes the opcode at `at` if it is one of the usual integers, and returns its length; else 0.
/// It may read ten bytes.
[[gnu::always_inline]] inline std::size_t usual_integer(char const* at, std::int64_t& number) {
  auto const give = [&](std::int64_t decoded, std::size_t length) {
    number = decoded;
    return length;
  };
  auto const code = static_cast<opcode>(*at);
  std::size_t const first = number_at<std::uint8_t>(at + 1);
  if (code == opcode::long1 && first >= 1 && first <= 8) {
    auto const unused = 64 - 8 * first;
    return give(number_at<std::int64_t>(at + 2) << unused >> unused, 2 + first);
  }
  if (code == opcode::int1) return give(number_at<std::uint8_t>(at + 1), 2);
  if (code == opcode::int4) return give(number_at<std::int32_t>(at + 1), 5);
  return code == opcode::int2 ? give(number_at<std::uint16_t>(at + 1), 3) : 0;
}

}  // namespace memprof::readers::snapshot
