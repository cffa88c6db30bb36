#include "io/identity.hpp"

#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace memprof::io {

std::optional<file_identity> identity_of(std::string const& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return file_identity{status.st_dev, status.st_ino};
}

std::uint64_t fingerprint_of(std::string const& path) {
  std::error_code failure;
  auto const size = std::filesystem::file_size(path, failure);
  if (failure) return 0;
  auto const each = std::min<std::streamsize>(static_cast<std::streamsize>(size), 64 << 10);
  std::string ends(static_cast<std::size_t>(2 * each), '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(ends.data(), each).seekg(-each, std::ios::end).read(ends.data() + each, each);
  return file ? XXH3_64bits_withSeed(ends.data(), ends.size(), size) : 0;
}

}  // namespace memprof::io
