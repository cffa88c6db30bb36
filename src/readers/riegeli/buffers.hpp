#pragma once

#include <cstdint>
#include <string_view>

#include "model/column.hpp"

namespace memprof::readers::riegeli {

/// Decompresses one buffer of a chunk into `room`, as far as `encoded` goes or up to `limit` bytes.
/// The result points into one of the two. It is short if the buffer is cut or corrupt.
/// @throws input_error if the compression is unknown
std::string_view decode_buffer(char compression, std::string_view encoded, std::uint64_t limit,
                               model::column<char>& room);

}  // namespace memprof::readers::riegeli
