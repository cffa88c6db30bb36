#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "readers/xplane/long_message.hpp"

// Fields by key. A look-up walks the message, which suits those with few fields.
// All throw protozero::exception.

namespace memprof::readers::hlo {

/// Calls `visit` with each value of a repeated string or message.
void for_each(std::string_view message, std::uint32_t key, auto visit) {
  for (xplane::long_message fields{message}; fields.next();) {
    if (fields.key() == key) visit(fields.value());
  }
}

inline std::string_view bytes_of(std::string_view message, std::uint32_t key) {
  std::string_view last;
  for_each(message, key, [&](std::string_view value) { last = value; });
  return last;
}

inline std::vector<std::string_view> all_of(std::string_view message, std::uint32_t key) {
  std::vector<std::string_view> values;
  for_each(message, key, [&](std::string_view value) { values.push_back(value); });
  return values;
}

inline std::int64_t number_of(std::string_view message, std::uint32_t key) {
  std::int64_t last = 0;
  for (protozero::pbf_reader fields{message.data(), message.size()}; fields.next();) {
    if (fields.tag_and_type() == key) {
      last = fields.get_int64();
    } else {
      fields.skip();
    }
  }
  return last;
}

/// A packed list, which is how XLA writes all of them.
inline std::vector<std::int64_t> numbers_of(std::string_view message, std::uint32_t key) {
  std::vector<std::int64_t> values;
  for_each(message, key, [&](std::string_view packed) {
    auto const* const end = packed.data() + packed.size();
    for (auto const* at = packed.data(); at != end;) {
      values.push_back(static_cast<std::int64_t>(protozero::decode_varint(&at, end)));
    }
  });
  return values;
}

}  // namespace memprof::readers::hlo
