#pragma once

#include <algorithm>

#include "io/find_files.hpp"
#include "io/input_file.hpp"
#include "memprof/options.hpp"

namespace memprof::jobs {

inline std::optional<std::string_view> bytes_in_memory(std::string const& path,
                                                       job const& settings) {
  auto const found = settings.in_memory.find(path);
  return found == settings.in_memory.end() ? std::nullopt : std::optional{found->second};
}

/// As `io::find_files`, but a path that is in memory is never searched, whatever the disk has
/// there.
inline std::vector<io::found_file> find_inputs(std::vector<std::string> paths,
                                               job const& settings) {
  std::vector<io::found_file> held;
  for (auto const& [path, bytes] : settings.in_memory) {
    if (std::erase(paths, path) > 0) held.push_back({.path = path, .named = true, .error = {}});
  }
  auto files = io::find_files(paths);
  files.insert(files.end(), held.begin(), held.end());
  std::ranges::inplace_merge(files, files.end() - std::ssize(held), {}, &io::found_file::path);
  return files;
}

/// One of a job's files, wherever its bytes are.
/// @throws input_error
inline io::input_file open_input(std::string const& path, job const& settings,
                                 io::byte_counter* taken = nullptr) {
  return io::input_file{path, taken, settings.stop, bytes_in_memory(path, settings)};
}

}  // namespace memprof::jobs
