#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace memprof::test {

/// A file under tests/data, or under `MEMPROF_TEST_DATA` if that is set.
std::string data_path(std::string_view name);

/// A file's contents, decompressed.
std::string contents_of(std::string const& path);

std::string gzip(std::string_view bytes);
std::string zstd(std::string_view bytes);

/// A folder that lasts as long as the object.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(scratch_folder const&) = delete;
  scratch_folder& operator=(scratch_folder const&) = delete;
  ~scratch_folder();

  std::string path(std::string_view name = "") const { return name.empty() ? _root : _root / name; }
  /// Returns the file's path. Folders in `name` are made.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path _root;
};

}  // namespace memprof::test
