#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include "model/column_store.hpp"

namespace memprof::io {

/// Main memory that keeps freed blocks of middling size for the next trace. The heap would give
/// their pages back and fault them in again for each file, or strand them between the answers.
class block_cache final : public model::column_store {
 public:
  explicit block_cache(std::size_t most_kept_bytes) : _room{most_kept_bytes} {}
  block_cache(block_cache const&) = delete;
  block_cache& operator=(block_cache const&) = delete;
  ~block_cache() override;

  void* resize(void* data, std::size_t old_bytes, std::size_t new_bytes) override;

 private:
  void* take(std::size_t bytes);
  void give_back(void* data, std::size_t bytes);

  std::mutex _mutex;
  std::size_t _room;
  std::multimap<std::size_t, void*> _kept;
};

}  // namespace memprof::io
