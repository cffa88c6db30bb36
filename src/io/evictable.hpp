#pragma once

#include <cstddef>

namespace memprof::io {

/// While it lives, `evict_mapped_pages` covers a mapping of a file, which must outlive it.
class evictable {
 public:
  /// The mapping must be shared or read-only, so that its pages come back unchanged.
  evictable(void* data, std::size_t bytes);
  evictable(evictable const&) = delete;
  evictable& operator=(evictable const&) = delete;
  ~evictable();

 private:
  void* _data;
  std::size_t _bytes;
};

/// The size of all those mappings.
std::size_t evictable_bytes();

/// Takes those mappings out of resident memory. Threads that use them only see page faults.
void evict_mapped_pages();

}  // namespace memprof::io
