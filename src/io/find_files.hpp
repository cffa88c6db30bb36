#pragma once

#include <span>
#include <string>
#include <vector>

namespace memprof::io {

struct found_file {
  std::string path;
  bool named = false;  ///< Given by the user, rather than met in a folder.
  std::string error;   ///< Set for a folder that cannot be listed.
};

/// The files that `paths` name or hold at any depth, sorted by path, each once.
std::vector<found_file> find_files(std::span<std::string const> paths);

}  // namespace memprof::io
