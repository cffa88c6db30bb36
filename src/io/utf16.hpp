#pragma once

#include <memory>
#include <string_view>

#include "io/byte_stream.hpp"

namespace memprof::io {

/// Whether a file has the byte order mark of UTF-16, as text redirected in PowerShell is.
bool is_utf16(std::string_view head);

/// Such a file as UTF-8.
std::unique_ptr<byte_stream> from_utf16(std::unique_ptr<peekable_stream> source);

}  // namespace memprof::io
