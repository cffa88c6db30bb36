#include "io/open_stream.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>

namespace memprof::io {

namespace fs = std::filesystem;

std::optional<fs::path> descriptor_link(fs::path path) {
  constexpr int most_links = 40;
  std::error_code failure;
  for (int links = 0; links < most_links && fs::is_symlink(path, failure); ++links) {
    auto const folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", failure);
    if (folder.filename() == "fd" && folder.string().starts_with("/proc/")) {
      return folder / path.filename();
    }
    path = folder / fs::read_symlink(path, failure);
  }
  return std::nullopt;
}

std::optional<int> own_descriptor(fs::path const& path) {
  std::error_code failure;
  if (auto const link = descriptor_link(path);
      link && link->string().starts_with((fs::canonical("/proc/self", failure) / "").string())) {
    auto const name = link->filename().string();
    int descriptor = -1;
    std::from_chars(name.data(), name.data() + name.size(), descriptor);
    return descriptor;
  }
  struct stat named{};
  if (stat(path.c_str(), &named) != 0 || !S_ISREG(named.st_mode)) return std::nullopt;
  for (int const descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (struct stat opened{}; fstat(descriptor, &opened) == 0 && opened.st_dev == named.st_dev &&
                              opened.st_ino == named.st_ino) {
      return descriptor;
    }
  }
  return std::nullopt;
}

}  // namespace memprof::io
