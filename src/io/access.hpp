#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <span>

#include "memprof/access.hpp"

namespace memprof::io {

/// Nothing if everyone may read the file, or if it is no regular one.
std::optional<access_limit> access_limit_of(std::filesystem::path const& file);

gid_t group_of_new_file(std::filesystem::path const& folder);

/// What `limits` leave of `mode`, for a file that belongs to `group`.
mode_t limited(mode_t mode, std::span<access_limit const> limits, gid_t group);

}  // namespace memprof::io
