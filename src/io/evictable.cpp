#include "io/evictable.hpp"

#include <sys/mman.h>

#include <map>
#include <mutex>

namespace memprof::io {
namespace {

/// One for the process, as resident memory is.
struct registry {
  std::mutex mutex;
  std::map<void*, std::size_t> mappings;
};

registry& the_registry() {
  static registry instance;
  return instance;
}

}  // namespace

evictable::evictable(void* data, std::size_t bytes) : _data{data} {
  std::scoped_lock const lock{the_registry().mutex};
  the_registry().mappings.emplace(data, bytes);
}

evictable::~evictable() {
  std::scoped_lock const lock{the_registry().mutex};
  the_registry().mappings.erase(_data);
}

void evict_mapped_pages() {
  std::scoped_lock const lock{the_registry().mutex};
  for (auto const& [data, bytes] : the_registry().mappings) madvise(data, bytes, MADV_DONTNEED);
}

}  // namespace memprof::io
