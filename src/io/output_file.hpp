#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <string_view>

namespace memprof::io {

/// How the name of an unfinished output starts. Only a file system that has no unnamed files keeps
/// one when the process is killed.
inline constexpr std::string_view draft_prefix = ".memprof-draft-";

/// Runs `write` on a stream to `path`, or to standard output if that is empty or `-`.
/// A regular file is replaced only once everything is on the disk, so a failure loses nothing.
/// @throws output_error
void write_output(std::string const& path, std::function<void(std::ostream&)> const& write);

}  // namespace memprof::io
