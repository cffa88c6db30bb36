#pragma once

#include <filesystem>
#include <optional>

// A path like /dev/stdout stands for an open stream, whose file must not be renamed over.

namespace memprof::io {

/// The entry of some `/proc/PID/fd` that `path` is, or leads to through links.
std::optional<std::filesystem::path> descriptor_link(std::filesystem::path path);

/// The descriptor of this process that `path` names, or whose file it names if that is standard
/// output or standard error.
std::optional<int> own_descriptor(std::filesystem::path const& path);

}  // namespace memprof::io
