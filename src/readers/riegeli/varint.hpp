#pragma once

#include <cstdint>
#include <optional>
#include <protozero/varint.hpp>
#include <string_view>

namespace memprof::readers::riegeli {

/// Removes a varint from the front of `bytes`, if a whole one is there.
inline std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  try {
    auto const* at = bytes.data();
    auto const value = protozero::decode_varint(&at, at + bytes.size());
    bytes.remove_prefix(static_cast<std::size_t>(at - bytes.data()));
    return value;
  } catch (protozero::exception const&) {
    return std::nullopt;
  }
}

}  // namespace memprof::readers::riegeli
