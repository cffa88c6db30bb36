#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "memprof/access.hpp"

namespace memprof::page {

struct source_line {
  std::string_view text;
  std::string_view class_name;  ///< Empty outside a method.
};

/// Looks up frames in the Python files under some folders. No other file is read.
class source_files {
 public:
  /// @throws usage_error if one is no folder
  explicit source_files(std::vector<std::string> const& folders);

  /// Empty unless that line lies in a function of that name, since the file may be another.
  /// The user's own file may have been in any folder; of a package's, the whole path must match.
  std::optional<source_line> find(std::string_view file, bool is_users, std::uint32_t line,
                                  std::string_view function);

  bool has_found_any() const { return _has_found_any; }

  /// On who may read the files that gave a line.
  std::vector<access_limit> const& limits() const { return _limits; }

 private:
  struct text_file {
    std::vector<std::string> lines;
    std::optional<access_limit> limit;
  };

  std::optional<std::filesystem::path> locate(std::string path, bool is_users) const;

  std::vector<std::filesystem::path> _folders;
  std::map<std::string, text_file, std::less<>> _files;
  std::vector<access_limit> _limits;
  bool _has_found_any = false;
};

}  // namespace memprof::page
