#pragma once

#include <cstddef>

namespace memprof::model {

/// Where columns keep their bytes. Implementations are thread-safe.
class column_store {
 public:
  virtual ~column_store() = default;

  /// Like `realloc`: keeps the contents and may move them. A size of 0 stands for a null pointer.
  /// @throws std::bad_alloc
  virtual void* resize(void* data, std::size_t old_bytes, std::size_t new_bytes) = 0;
};

/// The store in main memory.
column_store& memory_store();

}  // namespace memprof::model
