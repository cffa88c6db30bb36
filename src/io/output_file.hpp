#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace memprof::io {

/// Runs `write` on a stream to `path`, or to standard output if that is empty or `-`.
/// A regular file is replaced only once everything is written, so a failure loses nothing.
/// @throws output_error
void write_output(std::string const& path, std::function<void(std::ostream&)> const& write);

}  // namespace memprof::io
