#pragma once

#include <cstddef>

namespace memprof::model {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Where columns keep their bytes. Implementations are thread-safe.
class column_store {
 public:
  virtual ~column_store() = default;

  /// Like `realloc`: keeps the contents and may move them. A size of 0 stands for a null pointer.
  /// @throws std::bad_alloc
  virtual void* resize(void* data, std::size_t old_bytes, std::size_t new_bytes) = 0;

  /// Call it between reads of scattered rows. Each may map megabytes of a file, far faster than a
  /// scan does, and this lets the store evict them in time.
  virtual void pace() {}
};

/// Faults in the page at `address` for writing, without changing it.
void fault_in(void* address);

/// The store in main memory.
column_store& memory_store();

}  // namespace memprof::model
