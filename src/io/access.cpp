#include "io/access.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace memprof::io {

std::optional<access_limit> access_limit_of(std::filesystem::path const& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if ((status.st_mode & S_IRGRP) == 0) return access_limit{S_IRWXU, 0};
  if ((status.st_mode & S_IROTH) == 0) return access_limit{S_IRWXU | S_IRWXG, status.st_gid};
  return std::nullopt;
}

gid_t group_of_new_file(std::filesystem::path const& folder) {
  struct stat status{};
  bool const hands_it_down = stat(folder.c_str(), &status) == 0 && (status.st_mode & S_ISGID) != 0;
  return hands_it_down ? status.st_gid : getegid();
}

mode_t limited(mode_t mode, std::span<access_limit const> limits, gid_t group) {
  for (auto const& limit : limits) mode &= limit.group == group ? limit.mode : S_IRWXU;
  return mode;
}

}  // namespace memprof::io
