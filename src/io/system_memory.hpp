#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace memprof::io {

struct resident_memory {
  std::int64_t bytes = 0;
  std::int64_t mapped_bytes = 0;  ///< The part that is pages of files.
};

/// This process's; zeros if the system does not tell.
resident_memory resident_now();
/// The most bytes that this process has ever had resident.
std::int64_t highest_resident();

std::int64_t installed_memory();

/// The least of the machine's available memory and the limits of this process's control groups.
/// `root` is where `proc` and `sys` are.
std::optional<std::int64_t> usable_memory(std::filesystem::path const& root = "/");

}  // namespace memprof::io
