#pragma once

#include <filesystem>
#include <span>
#include <string>

// For output that mirrors the folders of the input.

namespace memprof::io {

/// Absolute, without `.` and `..`. Links stay as they are.
std::filesystem::path normal(std::filesystem::path const& path);

/// The deepest folder that holds all of `paths`, of which there must be one or more.
std::filesystem::path common_folder(std::span<std::string const> paths);

/// With the folders on the way, unless it exists.
/// @throws output_error
void make_folder(std::filesystem::path const& folder);

}  // namespace memprof::io
