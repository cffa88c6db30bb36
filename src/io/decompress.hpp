#pragma once

#include <memory>
#include <string_view>

#include "io/byte_stream.hpp"

namespace memprof::io {

/// Whether a file that starts with `head` is gzip or zstd.
bool is_compressed(std::string_view head);

/// The contents of all members or frames of `source`, for which `is_compressed` holds.
std::unique_ptr<byte_stream> decompress(std::unique_ptr<peekable_stream> source);

}  // namespace memprof::io
