#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/evictable.hpp"

namespace memprof::io {

/// Growable arrays in one temporary file, which has no name and so outlives no process.
/// Not thread-safe. Failures are `input_error`s: they fail the trace that needed the room.
class spill_file {
 public:
  explicit spill_file(std::string folder);
  spill_file(spill_file const&) = delete;
  spill_file& operator=(spill_file const&) = delete;
  ~spill_file();

  bool holds(void* data) const { return _arrays.contains(data); }

  /// Makes an array, or grows the one at `data` without a copy. Returns where it is now.
  void* grow(void* data, std::size_t bytes);
  void free(void* data);

 private:
  struct extent {
    std::int64_t offset = 0;
    std::size_t bytes = 0;
  };
  /// Extents from anywhere in the file, mapped side by side.
  struct array {
    std::vector<extent> extents;
    std::size_t bytes = 0;
    std::optional<evictable> pages;
  };

  extent claim(std::size_t bytes);
  void give_back(extent unused) const;
  void* map(std::vector<extent> const& extents, std::size_t bytes) const;
  void unmap(void* data);
  [[noreturn]] void fail() const;

  std::string _folder;
  int _descriptor = -1;
  std::int64_t _end = 0;
  std::map<void*, array> _arrays;
};

/// `TMPDIR`, `/tmp` or `/var/tmp`: the first that is on a disk rather than in memory.
std::string default_temp_folder();

}  // namespace memprof::io
