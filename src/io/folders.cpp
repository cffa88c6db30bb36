#include "io/folders.hpp"

#include <algorithm>
#include <optional>

#include "memprof/errors.hpp"

namespace memprof::io {

namespace fs = std::filesystem;

fs::path normal(fs::path const& path) { return fs::absolute(path).lexically_normal(); }

fs::path common_folder(std::span<std::string const> paths) {
  std::optional<fs::path> common;
  for (auto const& path : paths) {
    std::error_code ignored;
    auto const folder = fs::is_directory(path, ignored) ? normal(path) : normal(path).parent_path();
    if (!common) common = folder;
    auto const shared_end = std::ranges::mismatch(folder, *common).in1;
    common->clear();
    for (auto part = folder.begin(); part != shared_end; ++part) *common /= *part;
  }
  return *common;
}

void make_folder(fs::path const& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw output_error{folder.string() + ": cannot be made: " + failure.message()};
}

}  // namespace memprof::io
