#include "model/column_store.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace memprof::model {
namespace {

/// Large columns get mappings of their own, which grow without a copy and fault in huge pages.
class main_memory final : public column_store {
 public:
  void* resize(void* data, std::size_t old_bytes, std::size_t new_bytes) override {
    if (old_bytes >= huge_page && new_bytes >= huge_page) {
      return checked(mremap(data, whole_pages(old_bytes), whole_pages(new_bytes), MREMAP_MAYMOVE));
    }
    void* const moved = allocate(new_bytes);
    if (moved && data) std::memcpy(moved, data, std::min(old_bytes, new_bytes));
    if (old_bytes >= huge_page) {
      munmap(data, whole_pages(old_bytes));
    } else {
      ::operator delete(data, cache_line);
    }
    return moved;
  }

 private:
  static constexpr std::align_val_t cache_line{64};

  static std::size_t whole_pages(std::size_t bytes) {
    return (bytes + huge_page - 1) / huge_page * huge_page;
  }

  static void* checked(void* mapping) {
    if (mapping == MAP_FAILED) throw std::bad_alloc{};
    return mapping;
  }

  static void* allocate(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (bytes < huge_page) return ::operator new(bytes, cache_line);
    void* const mapping = checked(mmap(nullptr, whole_pages(bytes), PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    madvise(mapping, whole_pages(bytes), MADV_HUGEPAGE);  // Only advice: failing is harmless.
    return mapping;
  }
};

}  // namespace

void fault_in([[maybe_unused]] void* address) {
#ifdef MADV_POPULATE_WRITE
  madvise(address, 1, MADV_POPULATE_WRITE);  // If it fails, the first write does it.
#endif
}

column_store& memory_store() {
  static main_memory store;
  return store;
}

}  // namespace memprof::model
