#include "io/block_cache.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace memprof::io {
namespace {

bool is_middling(std::size_t bytes) {
  return bytes >= (std::size_t{32} << 10) && bytes <= (std::size_t{4} << 20);
}

std::size_t block_size(std::size_t bytes) {
  return is_middling(bytes) ? std::bit_ceil(bytes) : bytes;
}

}  // namespace

block_cache::~block_cache() {
  for (auto const& [bytes, data] : _kept) model::memory_store().resize(data, bytes, 0);
}

void* block_cache::resize(void* data, std::size_t old_bytes, std::size_t new_bytes) {
  auto const from = block_size(old_bytes);
  auto const to = block_size(new_bytes);
  if (from == to) return data;
  void* const reused = take(to);
  // A mapping grows without a copy.
  if (!reused && to > 0 && (from >= model::huge_page || !is_middling(from) || !is_middling(to))) {
    return model::memory_store().resize(data, from, to);
  }
  void* const moved = reused ? reused : model::memory_store().resize(nullptr, 0, to);
  if (moved && data) std::memcpy(moved, data, std::min(old_bytes, new_bytes));
  give_back(data, from);
  return moved;
}

void* block_cache::take(std::size_t bytes) {
  if (!is_middling(bytes)) return nullptr;
  std::scoped_lock const lock{_mutex};
  auto const found = _kept.find(bytes);
  if (found == _kept.end()) return nullptr;
  _room += bytes;
  return _kept.extract(found).mapped();
}

void block_cache::give_back(void* data, std::size_t bytes) {
  if (is_middling(bytes)) {
    std::scoped_lock const lock{_mutex};
    if (bytes <= _room) {
      _kept.emplace(bytes, data);
      _room -= bytes;
      return;
    }
  }
  model::memory_store().resize(data, bytes, 0);
}

}  // namespace memprof::io
