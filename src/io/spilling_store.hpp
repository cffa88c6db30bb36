#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "io/block_cache.hpp"
#include "io/page_limit.hpp"
#include "io/spill_file.hpp"
#include "model/column_store.hpp"

namespace memprof::io {

/// Keeps columns in main memory up to a budget. One that grows beyond it moves to a file for good.
class spilling_store final : public model::column_store {
 public:
  /// With an empty `folder`, the file goes to `default_temp_folder`.
  /// `pace` keeps the resident pages of all mapped files near `mapped_bytes`.
  spilling_store(std::size_t budget_bytes, std::size_t mapped_bytes, std::string folder)
      : _budget{budget_bytes / 8 * 7},
        _memory{budget_bytes / 8},
        _pages{mapped_bytes},
        _folder{std::move(folder)} {}

  /// @throws input_error if the disk has no room either
  void* resize(void* data, std::size_t old_bytes, std::size_t new_bytes) override;

  void pace() override { _pages.enforce(); }

  bool has_spilled() const { return _has_spilled; }

 private:
  void* move_to_file(void* data, std::size_t old_bytes, std::size_t new_bytes);

  std::size_t _budget;
  block_cache _memory;
  page_limit _pages;
  std::string _folder;
  std::atomic<std::size_t> _in_memory = 0;
  std::atomic<bool> _has_spilled = false;
  std::mutex _mutex;
  std::optional<spill_file> _file;
};

}  // namespace memprof::io
