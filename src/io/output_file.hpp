#pragma once

#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "memprof/access.hpp"

namespace memprof::io {

/// How the name of an unfinished output starts. Only a file system that has no unnamed files keeps
/// one when the process is killed.
inline constexpr std::string_view draft_prefix = ".memprof-draft-";

/// How the name of an outdated output starts, once `set_aside` has moved it out of the way.
inline constexpr std::string_view outdated_prefix = ".memprof-outdated-";

/// Runs `write` on a stream to `path`, or to standard output if that is empty or `-`.
/// A regular file is replaced only once everything is on the disk, so a failure loses nothing.
/// One that `path` reaches as an open stream is written to.
/// @throws output_error
void write_output(std::string const& path, std::function<void(std::ostream&)> const& write,
                  std::span<access_limit const> limits = {});

/// @throws output_error if `path` is a read-only file
void expect_writable(std::string const& path);

/// Where `set_aside` keeps the file at `path`. Searches pass over it.
std::string outdated_path(std::string const& path);
/// @throws output_error
void set_aside(std::string const& path);

}  // namespace memprof::io
