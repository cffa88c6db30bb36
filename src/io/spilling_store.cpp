#include "io/spilling_store.hpp"

#include <cstring>

namespace memprof::io {
namespace {
/// Smaller columns are not worth a mapping.
constexpr std::size_t least_spilled_bytes = std::size_t{128} << 10;
}  // namespace

void* spilling_store::resize(void* data, std::size_t old_bytes, std::size_t new_bytes) {
  if (old_bytes >= least_spilled_bytes && _has_spilled) {
    std::scoped_lock const lock{_mutex};
    if (_file && _file->holds(data)) {
      if (new_bytes > 0) return _file->grow(data, new_bytes);
      _file->free(data);
      return nullptr;
    }
  }
  // Counted first, so that two threads cannot both take the last of the budget.
  auto const growth = new_bytes - old_bytes;  // It wraps if negative, and then so does the sum.
  bool const fits = (_in_memory += growth) <= _budget;
  try {
    if (fits || new_bytes <= old_bytes || new_bytes < least_spilled_bytes) {
      return _memory.resize(data, old_bytes, new_bytes);
    }
    void* const moved = move_to_file(data, old_bytes, new_bytes);
    _in_memory -= new_bytes;
    return moved;
  } catch (...) {
    _in_memory -= growth;
    throw;
  }
}

void* spilling_store::move_to_file(void* data, std::size_t old_bytes, std::size_t new_bytes) {
  std::unique_lock lock{_mutex};
  if (!_file) _file.emplace(_folder.empty() ? default_temp_folder() : _folder);
  void* const moved = _file->grow(nullptr, new_bytes);
  _has_spilled = true;
  lock.unlock();
  if (data) std::memcpy(moved, data, old_bytes);
  _memory.resize(data, old_bytes, 0);
  return moved;
}

}  // namespace memprof::io
