#include "io/evictable.hpp"

#include <sys/mman.h>

#include <atomic>
#include <map>
#include <mutex>

namespace memprof::io {
namespace {

/// One for the process, as resident memory is.
struct registry {
  std::mutex mutex;
  std::map<void*, std::size_t> mappings;
  std::atomic<std::size_t> bytes = 0;
};

registry& the_registry() {
  static registry instance;
  return instance;
}

}  // namespace

evictable::evictable(void* data, std::size_t bytes) : _data{data}, _bytes{bytes} {
  std::scoped_lock const lock{the_registry().mutex};
  the_registry().mappings.emplace(data, bytes);
  the_registry().bytes += bytes;
}

evictable::~evictable() {
  std::scoped_lock const lock{the_registry().mutex};
  the_registry().mappings.erase(_data);
  the_registry().bytes -= _bytes;
}

std::size_t evictable_bytes() { return the_registry().bytes; }

void evict_mapped_pages() {
  std::scoped_lock const lock{the_registry().mutex};
  for (auto const& [data, bytes] : the_registry().mappings) madvise(data, bytes, MADV_DONTNEED);
}

}  // namespace memprof::io
