#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "ptx_sim/shadow.hpp"

namespace ptx_sim {

/// The `device` of pinned host memory, which every device can reach.
inline constexpr int host_device = -1;

inline std::uint64_t address_of(void const* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// One result of `cudaMalloc` or its relatives.
struct allocation {
  void* pointer = nullptr;  ///< What the caller was given.
  std::size_t size = 0;
  int device = 0;
  bool checked = false;       ///< Whether `history` and `written` are kept.
  bool usable = true;         ///< False until a stream reaches its `cudaMallocFromPoolAsync`.
  bool free_queued = false;   ///< True from the call of `cudaFreeAsync`.
  std::byte* data = nullptr;  ///< Where the bytes really are, inside `storage`.
  std::vector<std::byte> storage;
  access_history history;
  written_map written;

  std::uint64_t base() const { return address_of(pointer); }
};

/// All device and pinned memory.
///
/// Device addresses come from a range that the host cannot touch and are never used twice, so a
/// host dereference faults and a stale pointer never finds a new owner.
class device_memory {
 public:
  device_memory();

  /// New memory full of poison. Needs `bytes > 0`.
  allocation& allocate(int device, std::size_t bytes, bool checked);
  /// Addresses on a device with no bytes behind them, for work that never runs.
  allocation& reserve(int device, std::size_t bytes);
  void release(allocation const& memory);

  std::size_t live_allocations() const { return _allocations.size(); }

  /// The live allocation that holds `address`, or null.
  allocation* find(std::uint64_t address);

  /// The usable allocation that holds the whole range. Otherwise stops, naming the `action`.
  allocation& require(std::uint64_t address, std::size_t bytes, std::string_view action);

  /// Whether `address` is in the range of device memory, allocated or not.
  static bool is_device_address(std::uint64_t address);

  /// Both stop unless each device range lies in one allocation. They need `bytes > 0`.
  void fill(void* device_pointer, int value, std::size_t bytes);
  void copy(void* to, void const* from, std::size_t bytes);

 private:
  std::map<std::uint64_t, allocation> _allocations;
  std::size_t _reserved_bytes = 0;
};

}  // namespace ptx_sim
